// The log that ts-record --sample would write of threads that each have a core, with exact times.
#pragma once

#include "format/append.hpp"
#include "tests/support/log_builder.hpp"
#include "tests/support/whole_log.hpp"

#include <algorithm>
#include <deque>
#include <sstream>

namespace tscope::testing {

/// Each thread has a clock of its own, so a script gives the steps in the order of their causes.
class scripted_threads {
  static constexpr std::uint64_t millisecond = 1'000'000;
  static constexpr std::uint64_t process_id = 100;
  using status = eventlog::stop_status;
  using detail = eventlog::stop_detail;

public:
  class thread {
  public:
    thread(scripted_threads& all, std::string name)
        : all_(&all), name_(std::move(name)),
          engine_(static_cast<std::uint16_t>(all.threads_.size())) {
      put<"engine_create">(engine_);
      put<"thread_create">(context(), engine_, process_id + engine_);
      put<"context_create">(context());
      put<"context_label">(context(), name_);
      put<"context_run">(context());
    }

    /// With a sample in each millisecond.
    void run(const std::string& function, unsigned milliseconds) {
      run_with(function, milliseconds, [] {});
    }

    void run_in_kernel(const std::string& function, unsigned milliseconds) {
      run_with(function, milliseconds, [this] { put<"kernel_sample">(engine_); });
      in_kernel_ += milliseconds * millisecond;
    }

    /// What the recorder has made of a sample's instruction.
    struct doing {
      eventlog::sample_use use;
      std::uint64_t place = 0;
      std::string variable{};
      eventlog::storage_kind storage = eventlog::storage_kind::none;
      /// The place moves on by this with each sample.
      std::uint64_t step = 0;
    };

    /// `function` may be a stack, such as "libc:rand;play", with the innermost first.
    void run_doing(const std::string& function, unsigned milliseconds, doing what) {
      const bool is_call =
          what.use == eventlog::sample_use::futex || what.use == eventlog::sample_use::mapping;
      run_with(function, milliseconds, [&] {
        if (is_call) put<"kernel_sample">(engine_);
        put<"sample_use">(engine_, what.use, what.place += what.step, 8U, what.storage,
                          what.variable);
      });
      if (is_call) in_kernel_ += milliseconds * millisecond;
    }

    /// As `run_doing`, in a stretch that has been folded, and that only waited.
    void fold_waits(const std::string& function, unsigned milliseconds, const doing& what) {
      run_doing(function, milliseconds, what);
      put<"folded_stretch">(milliseconds * millisecond, 0U, 0U, 0U, 0U, 0U, 0U, 0U, 0U);
    }

    /// A folded stretch, in only a part of which it works.
    void fold_run(unsigned milliseconds, unsigned of_work) {
      const std::uint64_t work = of_work * millisecond;
      now_ += milliseconds * millisecond;
      cpu_ += work;
      put<"folded_stretch">(milliseconds * millisecond, work, work, 0U, 0U, 0U, 0U, 0U,
                            milliseconds * millisecond - work);
    }

    /// Holds the only lock, once that is free.
    void run_locked(const std::string& site, const std::string& function, unsigned milliseconds) {
      if (now_ < all_->lock_free_at_) {
        put<"lock_wait">(1U);
        stop_until(all_->lock_free_at_ + 1, status::blocked, detail::lock, site);
      }
      run_with(function, milliseconds, [this] { put<"lock_sample">(engine_, 1U); });
      put<"lock_release">(1U, all_->id_of_site(site), false, milliseconds * millisecond);
      all_->lock_free_at_ = now_;
    }

    /// Holds the reading side of that lock, which it has waited for until then.
    void read_from(unsigned start, const std::string& site, unsigned milliseconds) {
      put<"lock_wait">(1U);
      stop_until(start * millisecond, status::blocked, detail::read_lock, site);
      run("read", milliseconds);
      put<"lock_release">(1U, all_->id_of_site(site), true, milliseconds * millisecond);
      all_->lock_free_at_ = std::max(now_, all_->lock_free_at_);
    }

    /// On a condition, until the other has done its steps so far.
    void wait_for(thread& other, const std::string& site, status why = status::blocked,
                  detail finer = detail::condition) {
      if (now_ >= other.now_) return;
      other.put<"context_wake">(context(), engine_);
      stop_until(other.now_ + 1, why, finer, site);
    }

    void wait(unsigned milliseconds, status why, const std::string& site,
              detail finer = detail::none) {
      stop_until(now_ + milliseconds * millisecond, why, finer, site);
    }

    void stay_preempted_until(unsigned milliseconds) {
      if (now_ >= milliseconds * millisecond) return;
      put<"context_stop">(context(), status::yield, detail::preempted);
      now_ = milliseconds * millisecond;
      put<"context_run">(context());
    }

    void time_out(unsigned milliseconds, const std::string& site) {
      put<"wait_site">(all_->id_of_site(site));
      put<"context_stop">(context(), status::blocked, detail::condition);
      now_ += milliseconds * millisecond;
      put<"wait_timeout">();
      put<"context_run">(context());
    }

    void wake(thread& other) { put<"context_wake">(other.context(), other.engine_); }
    void mark(const std::string& text) { put<"marker">(text); }
    void be_killed() { end_ = detail::killed; }
    [[nodiscard]] unsigned milliseconds() const {
      return static_cast<unsigned>(now_ / millisecond);
    }

    void become_rank(std::uint32_t rank) { put<"mpi_rank">(context(), rank); }

    void wait_in_mpi(unsigned milliseconds, eventlog::mpi_call call, const std::string& site) {
      stop_until(now_ + milliseconds * millisecond, status::foreign_call,
                 static_cast<detail>(eventlog::first_mpi_detail + static_cast<unsigned>(call)),
                 site);
    }

  private:
    friend scripted_threads;

    [[nodiscard]] std::uint32_t context() const { return engine_ + 1U; }

    template <eventlog::literal Name, class... Values> void put(const Values&... values) {
      eventlog::append<Name>(events_, now_, values...);
    }

    template <class Mark>
    void run_with(const std::string& function, unsigned milliseconds, const Mark& mark_sample) {
      for (unsigned each = 0; each < milliseconds; ++each) {
        now_ += millisecond / 2;
        mark_sample();
        put<"time_sample">(engine_, 0U, all_->stack_of(function));
        now_ += millisecond / 2;
      }
      cpu_ += milliseconds * millisecond;
    }

    void stop_until(std::uint64_t time, status why, detail finer, const std::string& site) {
      put<"wait_site">(all_->id_of_site(site));
      put<"context_stop">(context(), why, finer);
      now_ = time;
      put<"context_run">(context());
    }

    void end() {
      ++now_;
      put<"context_stop">(context(), status::finished, end_);
      put<"thread_account">(process_id, process_id + engine_, cpu_, in_kernel_, 0U, 0U, 0U, 0U,
                            eventlog::account_state::ended, name_);
      put<"engine_delete">(engine_);
    }

    scripted_threads* all_;
    std::string name_;
    std::uint16_t engine_;
    std::string events_;
    std::uint64_t now_ = 0;
    std::uint64_t cpu_ = 0;
    std::uint64_t in_kernel_ = 0;
    detail end_ = detail::none;
  };

  unsigned cpus = 4;
  /// As ts-record --as-cpus would say, or 0.
  unsigned as_cpus = 0;
  bool is_server = false;
  /// By a hypervisor, of the time that would be idle.
  std::uint64_t stolen = 0;
  bool is_tree = false;

  thread& add(const std::string& name) { return threads_.emplace_back(*this, name); }

  [[nodiscard]] std::string bytes() const {
    using eventlog::append;
    std::map<std::uint16_t, std::string> events;
    std::uint64_t end = 0;
    std::uint64_t cpu = 0;
    for (thread each : threads_) {
      each.end();
      events[each.engine_] = each.events_;
      end = std::max(each.now_, end);
      cpu += each.cpu_;
    }
    std::string& of_process = events[eventlog::no_engine] = names_;
    if (as_cpus != 0)
      append<"setting">(of_process, 0, std::string("TSCOPE_AS_CPUS"), std::to_string(as_cpus));
    if (is_tree) append<"process_tree">(of_process, 0);
    append<"time_profile_begin">(of_process, 0, millisecond);
    append<"cpus">(of_process, 0, cpus, 0U, millisecond, true, true);
    append<"process_account">(of_process, 0, process_id, 0U, 0U, 1U, 0U, is_server, 0U);
    append<"process_account">(of_process, end, process_id, cpu, 0U, 1 + cpus * end - cpu - stolen,
                              0U, is_server, stolen);
    return whole_log(events, end);
  }

private:
  std::uint32_t id_of_site(const std::string& name) {
    const auto [known, is_new] = sites_.try_emplace(name, sites_.size() + 1);
    if (is_new) eventlog::append<"string">(names_, 0, name, known->second);
    return known->second;
  }

  std::uint32_t id_of_function(const std::string& name) {
    const auto [known, is_new] = functions_.try_emplace(name, functions_.size() + 1);
    const bool is_of_libc = name.starts_with("libc:");
    if (is_new)
      eventlog::append<"cost_centre">(names_, 0, known->second, name.substr(is_of_libc ? 5 : 0),
                                      std::string(is_of_libc ? "libc.so.6" : "program"),
                                      is_of_libc ? "" : "/" + name + ".c:1", 0U);
    return known->second;
  }

  std::string stack_of(const std::string& functions) {
    std::string ids;
    std::istringstream all(functions);
    for (std::string each; std::getline(all, each, ';');) ids += be(4, id_of_function(each));
    return be(1, ids.size() / 4) + ids;
  }

  std::deque<thread> threads_;
  std::map<std::string, std::uint32_t> sites_;
  std::map<std::string, std::uint32_t> functions_;
  std::string names_;
  std::uint64_t lock_free_at_ = 0;
};

} // namespace tscope::testing

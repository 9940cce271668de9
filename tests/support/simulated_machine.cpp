#include "tests/support/simulated_machine.hpp"

#include "format/append.hpp"
#include "tests/support/whole_log.hpp"

#include <algorithm>
#include <deque>
#include <map>

namespace tscope::testing {
namespace {

using eventlog::append;
using eventlog::stop_detail;
using eventlog::stop_status;

constexpr std::uint64_t time_slice = 1'000'000;
constexpr std::uint64_t process_id = 100;

struct live_thread {
  std::string name;
  std::uint16_t engine = 0;
  std::deque<thread_step> steps{};
  std::string events{};
  bool shows_run = false;
  bool had_cpu = false;
  std::uint64_t cpu = 0, in_kernel = 0, runnable = 0, faults = 0, blocks = 0, preemptions = 0;

  [[nodiscard]] bool wants_cpu() const {
    return !steps.empty() && steps.front().is != thread_step::kind::waits;
  }

  void run(std::uint64_t now) {
    if (!std::exchange(shows_run, true)) append<"context_run">(events, now, engine + 1);
  }

  void stop(std::uint64_t now, stop_status status, stop_detail detail, std::uint32_t site = 0) {
    run(now);
    if (site != 0) append<"wait_site">(events, now, site);
    append<"context_stop">(events, now, engine + 1, status, detail);
    shows_run = false;
  }

  void account(std::string& out, std::uint64_t now, eventlog::account_state state) const {
    append<"thread_account">(out, now, process_id, process_id + engine, cpu, in_kernel, runnable,
                             faults, blocks, preemptions, state, name);
  }
};

class running_machine {
public:
  running_machine(const simulated_machine& machine, const std::vector<thread_script>& scripts)
      : machine_(machine) {
    append<"cpus">(of_process_, 0, machine.cpus, 10 * machine.quota, time_slice,
                   machine.has_switches, true);
    for (const thread_script& script : scripts) begin(script);
    for (std::size_t each = 0; each < threads_.size() + machine.busy_programs; ++each)
      run_queue_.push_back(each);
    read_accounts();
    while (std::ranges::any_of(threads_, [](const auto& each) { return !each.steps.empty(); })) {
      pass_slice();
      if (now_ % (50 * time_slice) == 0) read_accounts();
    }
    read_accounts();
  }

  [[nodiscard]] std::string bytes() const {
    std::map<std::uint16_t, std::string> events{{eventlog::no_engine, names_ + of_process_}};
    for (const live_thread& each : threads_) events[each.engine] = each.events;
    return whole_log(events, now_);
  }

private:
  void begin(const thread_script& script) {
    live_thread& self = threads_.emplace_back(
        live_thread{.name = script.name, .engine = static_cast<std::uint16_t>(threads_.size())});
    for (unsigned round = 0; round < script.repeats; ++round)
      self.steps.insert(self.steps.end(), script.steps.begin(), script.steps.end());
    append<"engine_create">(self.events, 0, self.engine);
    append<"thread_create">(self.events, 0, self.engine + 1, self.engine, process_id + self.engine);
    append<"context_create">(self.events, 0, self.engine + 1);
    self.run(0);
    begin_step(self);
  }

  void begin_step(live_thread& self) {
    if (self.steps.empty()) {
      self.stop(now_, stop_status::finished, stop_detail::none);
      self.account(self.events, now_, eventlog::account_state::ended);
      append<"engine_delete">(self.events, now_, self.engine);
      return;
    }
    if (self.wants_cpu()) return;
    const thread_step& wait = self.steps.front();
    ++self.blocks;
    self.had_cpu = false;
    if (wait.site.empty() && !machine_.has_switches) return;
    self.stop(now_, wait.status, wait.detail, id_of_site(wait.site));
  }

  std::uint32_t id_of_site(const std::string& name) {
    if (name.empty()) return 0;
    const auto [known, is_new] = sites_.try_emplace(name, sites_.size() + 1);
    if (is_new) append<"string">(names_, 0, name, known->second);
    return known->second;
  }

  /// Those that get a CPU go to the back of the queue.
  std::vector<std::size_t> choose() {
    if (now_ % (100 * time_slice) == 0) used_in_period_ = 0;
    std::vector<std::size_t> chosen;
    unsigned held_back = 0;
    for (const std::size_t each : run_queue_) {
      const bool is_ours = each < threads_.size();
      if (chosen.size() + held_back == machine_.cpus || (is_ours && !threads_[each].wants_cpu()))
        continue;
      if (is_ours && machine_.quota != 0 && used_in_period_++ >= machine_.quota)
        ++held_back;
      else
        chosen.push_back(each);
    }
    std::erase_if(run_queue_, [&](std::size_t each) { return std::ranges::count(chosen, each); });
    run_queue_.insert(run_queue_.end(), chosen.begin(), chosen.end());
    throttled_ += held_back * time_slice;
    idle_ += (machine_.cpus - chosen.size()) * time_slice;
    return chosen;
  }

  void give_cpu(live_thread& self) const {
    const thread_step::kind is = self.steps.front().is;
    self.run(now_);
    self.had_cpu = true;
    self.cpu += time_slice;
    if (is != thread_step::kind::computes && is != thread_step::kind::holds_lock)
      self.in_kernel += time_slice;
    if (is == thread_step::kind::takes_page_faults) self.faults += 500;
  }

  void keep_waiting_for_cpu(live_thread& self) const {
    self.runnable += time_slice;
    if (std::exchange(self.had_cpu, false)) ++self.preemptions;
    if (machine_.has_switches && self.shows_run)
      self.stop(now_, stop_status::yield, stop_detail::preempted);
  }

  void pass_slice() {
    const std::vector<std::size_t> chosen = choose();
    std::vector<live_thread*> advancing;
    for (live_thread& self : threads_) {
      const bool has_cpu = std::ranges::count(chosen, self.engine) != 0;
      if (has_cpu) give_cpu(self);
      if (!has_cpu && self.wants_cpu())
        keep_waiting_for_cpu(self);
      else if (!self.steps.empty())
        advancing.push_back(&self);
    }
    now_ += time_slice;
    for (live_thread* self : advancing) {
      if (--self->steps.front().milliseconds != 0) continue;
      if (const thread_step& done = self->steps.front(); done.is == thread_step::kind::holds_lock)
        append<"lock_release">(self->events, now_, 1, id_of_site(done.site), false, time_slice);
      self->steps.pop_front();
      begin_step(*self);
    }
  }

  void read_accounts() {
    if (!machine_.has_accounts) return;
    std::uint64_t cpu = 0;
    for (const live_thread& each : threads_) {
      cpu += each.cpu;
      if (!each.steps.empty()) each.account(of_process_, now_, eventlog::account_state::exact);
    }
    append<"process_account">(of_process_, now_, process_id, cpu, 0, idle_, throttled_, false, 0);
  }

  simulated_machine machine_;
  std::vector<live_thread> threads_;
  /// Numbers beyond the threads' are other programs.
  std::vector<std::size_t> run_queue_;
  std::map<std::string, std::uint32_t> sites_;
  std::string names_;
  std::string of_process_;
  std::uint64_t now_ = 0;
  std::uint64_t idle_ = time_slice; ///< since boot
  std::uint64_t throttled_ = 0;
  unsigned used_in_period_ = 0;
};

} // namespace

std::string simulated_machine::log_of(const std::vector<thread_script>& threads) const {
  return running_machine(*this, threads).bytes();
}

} // namespace tscope::testing

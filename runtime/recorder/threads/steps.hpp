// What the rows of the log are to show. Steps wait here for a while, since why a thread stopped and
// whom it woke are learnt only later.
#pragma once

#include "recorder/threads/facts.hpp"

#include <deque>
#include <map>

namespace tscope::recorder {

struct stop_cause {
  eventlog::stop_status status = eventlog::stop_status::yield;
  eventlog::stop_detail detail = eventlog::stop_detail::none;
  eventlog::evidence source = eventlog::evidence::kernel;
  std::uint32_t site = 0;
};

enum class wait_sort : std::uint8_t { any, read_or_write, file_lock };

/// What is known of a wake-up. Only the sleeper's row can tell whether it ended the wait there.
struct wake_terms {
  eventlog::evidence source = eventlog::evidence::inferred;
  bool is_from_other_process = false;
  /// It counts only if the sleeper is in such a wait.
  wait_sort ends = wait_sort::any;
  /// When the sleeper next blocked, if that is known.
  std::uint64_t blocked_again_at = ~std::uint64_t{0};
};

struct step {
  enum class kind : std::uint8_t {
    none,
    begin,
    label,
    follow,
    run,
    stop,
    wake,
    outside_wake,
    gate_arrive,
    gate_pass,
    gate_end,
    attach,
    detach,
    pause,
    spin,
    sample,
    finish
  };

  kind is;
  /// Threads go by serial numbers, since the kernel gives its ids out again.
  std::uint32_t thread;
  /// The thread that creates this one, the one that it wakes, a gate, a stream or a site.
  std::uint64_t other = 0;
  stop_cause why{};
  /// For `follow`, `pause` and `spin`.
  bool is_so = false;
  /// The kernel's, for `begin` and `attach`.
  pid_t id = 0;
  std::variant<std::monostate, std::string, sampled, wake_terms> load{};
  std::uint64_t time = 0;
};

class step_queue {
public:
  /// Later steps have greater ones, and none has 0.
  using place = std::uint64_t;

  place add(std::uint64_t time, step fresh) {
    fresh.time = time;
    steps_.push_back(std::move(fresh));
    return first_ + steps_.size() - 1;
  }

  /// False if that has been taken.
  bool add_before(place next, step fresh) {
    if (next < first_) return false;
    fresh.time = steps_[next - first_].time;
    inserted_.emplace(next, std::move(fresh));
    return true;
  }

  /// Null once it has been taken.
  step* at(place where) { return where >= first_ ? &steps_[where - first_] : nullptr; }

  /// False if it has been taken.
  bool remove(place where) {
    step* const unwanted = at(where);
    if (unwanted != nullptr) unwanted->is = step::kind::none;
    return unwanted != nullptr;
  }

  /// Calls `take(step)` for those before `time`, in order.
  template <class Take> void take_before(std::uint64_t time, Take take) {
    for (; !steps_.empty() && steps_.front().time < time; steps_.pop_front(), ++first_) {
      for (; !inserted_.empty() && inserted_.begin()->first == first_;
           inserted_.erase(inserted_.begin()))
        take(inserted_.begin()->second);
      if (steps_.front().is != step::kind::none) take(steps_.front());
    }
  }

private:
  std::deque<step> steps_;
  place first_ = 1;
  std::multimap<place, step> inserted_;
};

} // namespace tscope::recorder

// What the rows of the log are to show. Steps wait here for a while, since why a thread stopped and
// whom it woke are learnt only later.
#pragma once

#include "format/schema.hpp"

#include <map>
#include <string>

#include <sys/types.h>

namespace tscope::observer {

struct stop_cause {
  eventlog::stop_status status = eventlog::stop_status::yield;
  eventlog::stop_detail detail = eventlog::stop_detail::none;
};

struct step {
  enum class kind : std::uint8_t {
    begin,
    label,
    run,
    stop,
    wake,
    gate_arrive,
    gate_pass,
    gate_end,
    finish
  };

  kind is;
  std::uint32_t context;
  /// The context that creates this one, the one that it wakes, or a gate.
  std::uint32_t other = 0;
  stop_cause why{};
  pid_t thread = 0;
  std::string label{};
};

class step_queue {
public:
  /// Those that `add` gives have even serial numbers, which leaves room before each.
  struct place {
    std::uint64_t time = 0;
    std::uint64_t serial = 0;

    auto operator<=>(const place&) const = default;
  };

  place add(std::uint64_t time, step fresh) {
    return steps_.emplace_hint(steps_.end(), place{time, serial_ += 2}, std::move(fresh))->first;
  }

  void add_before(place next, step fresh) {
    steps_.emplace(place{next.time, next.serial - 1}, std::move(fresh));
  }

  /// Null once it has been taken.
  step* at(place where) {
    const auto found = steps_.find(where);
    return found != steps_.end() ? &found->second : nullptr;
  }

  [[nodiscard]] bool has_passed(place where) const { return where.time < taken_until_; }

  /// False if it has been taken.
  bool remove(place where) { return steps_.erase(where) != 0; }

  /// Calls `take(time, step)` for those before `time`, in order.
  template <class Take> void take_before(std::uint64_t time, Take take) {
    taken_until_ = time;
    while (!steps_.empty() && steps_.begin()->first.time < time) {
      take(steps_.begin()->first.time, steps_.begin()->second);
      steps_.erase(steps_.begin());
    }
  }

private:
  std::multimap<place, step> steps_;
  std::uint64_t serial_ = 0;
  std::uint64_t taken_until_ = 0;
};

} // namespace tscope::observer

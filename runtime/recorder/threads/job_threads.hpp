// From facts to each row's events. It reads no clock and asks the kernel nothing, so the same facts
// always give the same events.
//
//   facts -> estimated_runs -> history -> steps -> rows
//
// A thread's hooks log too much for the history, so their events go to its row directly.
#pragma once

#include "recorder/threads/estimated_runs.hpp"
#include "recorder/threads/history.hpp"
#include "recorder/threads/rows.hpp"

namespace tscope::recorder {

class job_threads {
public:
  struct manner {
    pid_t root = 0;
    /// Of the kernel's timer.
    std::uint64_t tick = 0;
    /// As for `rows`.
    bool shows_all = true;
    bool counts_sparks = true;
  };

  explicit job_threads(const manner& wanted)
      : history(wanted.root, wanted.tick), rows(wanted.shows_all, wanted.counts_sparks) {}

  void add(facts fresh) {
    facts timed;
    timed.reserve(fresh.size());
    for (fact& each : fresh) {
      if (const auto* hooks = std::get_if<attached>(&each.what)) rows.expect(each.thread, *hooks);
      if (auto* more = std::get_if<logged>(&each.what))
        rows.add(each.time, std::move(*more));
      else if (const auto* now = std::get_if<in_call>(&each.what))
        rows.add(*now);
      else
        timed.push_back(std::move(each));
    }
    const auto changes_following = [](const fact& each) {
      return std::holds_alternative<followed>(each.what);
    };
    if (!estimates_.is_idle() || std::ranges::any_of(timed, changes_following)) {
      std::ranges::stable_sort(timed, {}, &fact::time);
      for (fact& each : std::exchange(timed, {})) estimates_.add(std::move(each), timed);
    }
    for (fact& each : timed) history.add(std::move(each));
  }

  /// All facts from before `known` should have been added. The rows go as far as `shown`. The
  /// longer between the two, the more waits have ended or been seen by the time that they are
  /// shown.
  void advance(std::uint64_t known, std::uint64_t shown) {
    history.advance(known);
    history.steps.take_before(shown, [this](const step& each) { rows.add(each); });
    rows.advance(shown);
  }

  /// Gives the time of the last event. That may be a little later, or earlier if the job has ended.
  std::uint64_t close(std::uint64_t time) {
    advance(time + 1, time + 2);
    return rows.close(history.end_of_job_or(time));
  }

  recorder::history history;
  recorder::rows rows;

private:
  estimated_runs estimates_;
};

} // namespace tscope::recorder

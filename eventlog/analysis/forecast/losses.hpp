// What leaves cores idle in replay.
#pragma once

#include "analysis/forecast/replayed_run.hpp"

namespace tscope::eventlog {

/// docs/ts-scale.md says what each means. Replay gives only those up to `hand_overs`.
enum class loss_kind : std::uint8_t {
  serial,
  imbalance,
  lock,
  io,
  gc,
  hand_overs,
  spin,
  grown_work,
  other_programs,
  unexplained,
};

inline constexpr auto loss_keys =
    std::to_array<std::string_view>({"serial", "imbalance", "lock", "io", "gc", "hand_overs",
                                     "spinning", "grown_work", "other_programs", "unexplained"});

inline constexpr auto loss_titles = std::to_array<std::string_view>(
    {"serial code", "imbalance", "locks", "input, output and sleep", "garbage collection",
     "hand-overs", "spinning", "work that grew", "other programs", "unexplained"});

inline loss_kind loss_kind_of(std::string_view key) {
  return static_cast<loss_kind>(std::ranges::find(loss_keys, key) - loss_keys.begin());
}

/// Such as "serial code: load".
inline std::string loss_in_words(loss_kind kind, const std::string& name) {
  constexpr std::size_t longest_name = 160;
  return std::string(loss_titles.at(static_cast<std::size_t>(kind))) +
         (name.empty() ? "" : ": " + name.substr(0, longest_name));
}

/// With the function, line, variable or thread to look at, where the log has one.
using loss_cause = std::pair<loss_kind, std::string>;
/// In the time of cores.
using lost_times = std::map<loss_cause, double>;

inline double time_lost_to(loss_kind kind, const lost_times& all) {
  double sum = 0;
  for (const auto& [cause, time] : all)
    if (cause.first == kind) sum += time;
  return sum;
}

/// All the time of that many cores that is no work. It goes to what the critical path did then.
lost_times idle_time_on(replayed_run& replayed, const replayed_run::timing& takes, unsigned cores);

} // namespace tscope::eventlog

// How far the clocks of two of MPI's ranks disagree, by the collectives that both took part in.
#pragma once

#include "model/time_window.hpp"
#include "reader/event.hpp"

#include <map>
#include <optional>

namespace tscope::eventlog {

/// From the arrival to the return, for an even sample of one rank's meetings.
class meeting_times {
public:
  /// For each event of a log, in file order. Of a merged log it takes the first rank.
  void add(const event& each);

  [[nodiscard]] std::optional<std::uint32_t> rank() const { return rank_; }
  [[nodiscard]] const std::map<std::uint64_t, time_window>& by_number() const { return by_number_; }

private:
  std::optional<std::uint32_t> rank_;
  std::optional<std::uint16_t> engine_;
  std::map<std::uint64_t, time_window> by_number_;
  /// It keeps the numbers that this divides.
  std::uint64_t stride_ = 1;
  /// The one whose return is to come.
  std::optional<std::uint64_t> open_;
};

struct clock_correction {
  /// To add to the other's times.
  std::int64_t shift;
  /// How far the returns still disagree, for four in five of the meetings.
  std::uint64_t error;
  std::size_t meetings;
};

/// `lead` is how much later the other's log starts, by the wall clocks. Nothing if those may well
/// be right.
std::optional<clock_correction> correction_between(const meeting_times& reference,
                                                   const meeting_times& other, std::int64_t lead);

} // namespace tscope::eventlog

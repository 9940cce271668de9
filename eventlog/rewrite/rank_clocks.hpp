// Sets the clocks of MPI's ranks by their messages. None is received before it is sent, which
// bounds a clock's error on both sides, and its drift.
#pragma once

#include "rewrite/event_sink.hpp"

#include <optional>
#include <vector>

namespace tscope::eventlog {

/// From a log's own times to those of the job. It never goes back.
struct job_clock {
  /// Where a straight line still has a message arrive too early, the clock jumps ahead. It then
  /// runs at half speed until the line has caught up.
  struct jump {
    std::uint64_t at;
    double to;
  };

  /// How much later the log starts than the job's first rank's.
  double offset = 0;
  double drift = 0;
  std::vector<jump> jumps{};

  [[nodiscard]] double at(std::uint64_t time) const;
};

/// Gives events the job's times. What came later still does.
class retiming final : public stage {
public:
  /// The clock must outlive it, and give no negative time.
  retiming(const job_clock& clock, event_sink& next) : stage(next), clock_(&clock) {}

  void put(const event& each) override;

private:
  const job_clock* clock_;
  std::uint64_t last_own_ = 0;
  std::uint64_t last_ = 0;
};

/// When one rank gave data, and when it had got all that it needed.
class message_times {
public:
  /// For each event of a log, in file order.
  void add(const event& each);

  /// Of a merged log it is the first.
  [[nodiscard]] std::optional<std::uint32_t> rank() const { return rank_; }
  [[nodiscard]] std::size_t size() const { return marks.size(); }
  /// From now on it keeps one message in two to that power, and every rank the same ones.
  void thin(unsigned power);

  struct mark {
    std::uint64_t message;
    std::uint64_t time : 63;
    std::uint64_t is_done : 1;
  };
  std::vector<mark> marks;

private:
  void keep(std::uint64_t message, std::uint64_t time, bool is_done);

  std::optional<std::uint32_t> rank_;
  std::uint64_t thinning_mask_ = 0;
  /// The engine and the number of one of format 2's meetings, whose return is to come.
  std::optional<std::pair<std::uint16_t, std::uint64_t>> meeting_;
};

struct clock_correction {
  /// What was added to its offset.
  double shift = 0;
  /// How far off it can still be. Nothing if the messages bound it on one side alone.
  std::optional<double> error{};
  std::size_t messages = 0;
};

struct timed_rank {
  message_times times;
  /// At first, as the wall clocks have it.
  job_clock clock;
  clock_correction correction;
};

/// Each is set by those before it. It uses up their times.
void set_clocks(std::span<timed_rank* const> ranks);

} // namespace tscope::eventlog

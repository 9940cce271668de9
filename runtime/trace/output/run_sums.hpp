// What is left of the engines' events once a log is too large for them: the time that they ran, and
// their waits by site. It allocates nothing, so that a signal handler can close the log.
#pragma once

#include "trace/fold/own_events.hpp"
#include "trace/shared/channel.hpp"

#include <span>
#include <utility>

namespace tscope::trace {

/// What `run_sums` keeps of one engine.
struct summed_engine {
  /// What the log has open at the cut.
  mark written;
  bool is_running = false;
  std::uint64_t since = 0;
  std::uint32_t next_site = 0;
  /// Of its present wait, plus 1; or 0.
  std::uint32_t wait = 0;
};

class run_sums {
  /// The rest go together, without their sites.
  static constexpr std::size_t most_sites = 256;
  static constexpr std::size_t most_waits = most_sites + 64;

public:
  static constexpr std::size_t max_size =
      eventlog::size_of<"summed_work"> + most_waits * eventlog::size_of<"summed_waits">;

  /// The events from that time on are summed.
  void begin(std::uint64_t cut);
  void forget() { cut_.reset(); }
  [[nodiscard]] std::optional<std::uint64_t> cut() const { return cut_; }
  /// For an engine whose events so far have left it in that state.
  [[nodiscard]] summed_engine start_engine(mark state) const {
    return {state, state.running_context() != 0, cut_.value_or(0)};
  }

  /// Sums those of an engine's next events that are past the cut, and gives the others.
  std::string_view take(summed_engine& engine, std::string_view events);
  /// Sums its present run or wait so far.
  void advance(summed_engine& engine, std::uint64_t now);

  /// What has been summed since the last call. Waits can be left for a later one.
  char* encode(char* at, std::uint64_t time, bool with_waits);

private:
  struct waits {
    std::uint32_t site = 0;
    std::uint8_t status = 0;
    std::uint8_t detail = 0;
    std::uint64_t count = 0;
    std::uint64_t total = 0;
    std::uint64_t most = 0;
  };

  std::uint32_t place_for(std::uint32_t site, std::uint8_t status, std::uint8_t detail);

  std::optional<std::uint64_t> cut_;
  std::uint64_t work_ = 0;
  std::uint64_t wake_ups_ = 0;
  std::uint32_t wait_count_ = 0;
  std::array<waits, most_waits> waits_{};
};

} // namespace tscope::trace

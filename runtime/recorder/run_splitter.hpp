// Stops an engine's context wherever its thread was off the CPU. The hooks' `slow_call` events only
// give the reason, and do not reach the log.
#pragma once

#include "recorder/off_cpu.hpp"
#include "trace/shared/channel.hpp"

#include <string>

namespace tscope::recorder {

/// For a gap that no call explains.
trace::blocking_call reason_for(const gap& off);

class run_splitter {
public:
  /// It must outlive the splitter.
  explicit run_splitter(off_cpu_times& times) : times_(&times) {}

  /// For the engine's next events, of which none is later than `until`. It gives them back, or a
  /// changed copy that it has put in `room`.
  std::string_view amend(std::string_view events, std::uint64_t until, std::string& room);

  /// The gaps since the engine's last event that no event still to come can be before.
  std::string catch_up(const trace::channel& engine, std::uint64_t now);

  /// All of them. If the thread is off its CPU now, its context stays stopped in `state`.
  std::string finish(const trace::channel& engine, std::uint64_t now, trace::mark& state);

  [[nodiscard]] pid_t thread() const { return thread_; }
  /// No gap before this is needed again.
  [[nodiscard]] std::uint64_t done_until() const { return last_time_; }

private:
  /// A call that was going on from `began`.
  struct dated_call {
    trace::blocking_call call;
    std::uint64_t began;
  };

  void take_gaps_before(const char* event, std::string& out);
  void follow(const char* event, std::uint64_t until);
  void stop_for(const gap& off, const std::optional<dated_call>& during, std::string& out);
  void split_at(const gap& off, std::uint64_t latest, const std::optional<dated_call>& during,
                std::string& out);
  static std::optional<dated_call> open_call_of(const trace::channel& engine);

  off_cpu_times* times_;
  pid_t thread_ = 0;
  std::uint32_t running_ = 0;
  std::uint64_t last_time_ = 0;
  /// Those that the events being amended have yet to pass, latest first.
  std::vector<gap> ahead_;
};

} // namespace tscope::recorder

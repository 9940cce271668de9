// The latest signals on each of a job's channels, and which of them ended a wait.
#pragma once

#include "recorder/threads/steps.hpp"

#include <unordered_map>

namespace tscope::recorder {

struct channel_signal {
  std::uint64_t time;
  /// A step that keeps its place, should it turn out to be a wake-up.
  step_queue::place step;
  pid_t thread;
  signal_kind kind;
};

class channel_signals {
public:
  /// In time order.
  void add(channel_key key, const channel_signal& fresh);

  /// The one that woke the thread, which slept between those times. Null if there was none.
  const channel_signal* claim(channel_key key, pid_t sleeper, std::uint64_t from, std::uint64_t to);

  /// The last other thread to signal until then, or 0.
  [[nodiscard]] pid_t last_user(channel_key key, pid_t sleeper, std::uint64_t until) const;

  void forget_unused(std::uint64_t now);

private:
  struct channel {
    /// Never empty.
    std::vector<channel_signal> signals;
    pid_t claimed_by = 0;
    std::uint64_t claimed_at = 0;
  };

  std::unordered_map<channel_key, channel> channels_;
  std::uint64_t swept_at_ = 0;
};

} // namespace tscope::recorder

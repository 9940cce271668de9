#pragma once

#include "recorder/sample_log.hpp"

#include <condition_variable>
#include <mutex>
#include <thread>

namespace tscope::recorder {

class sample_source {
public:
  virtual ~sample_source() = default;

  /// `end` is that of the log, and is there for the last call.
  virtual void drain(std::optional<std::uint64_t> end) = 0;

  sample_log log;
};

/// Turns samples into events, on a thread of its own: reading a module's debug information can take
/// seconds, which must not hold up the log.
class sample_feed {
public:
  void start(std::unique_ptr<sample_source> source);
  /// Returns once every sample up to `end` is among the events.
  void finish(std::uint64_t end);

  /// The events not given before.
  std::string take_new();

private:
  void run();

  std::unique_ptr<sample_source> source_;
  std::thread thread_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::string events_;
  std::optional<std::uint64_t> end_;
  bool has_ended_ = false;
};

} // namespace tscope::recorder

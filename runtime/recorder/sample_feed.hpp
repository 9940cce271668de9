#pragma once

#include "recorder/stack_namer.hpp"

#include <condition_variable>
#include <mutex>
#include <thread>

namespace tscope::recorder {

/// Turns the engines' samples into events, on a thread of its own: reading a module's debug
/// information can take seconds, which must not hold up the log.
class sample_feed {
public:
  sample_feed();

  void start();
  /// Returns once every sample is among the events.
  void finish();

  /// The events not given before.
  std::string take_new();

private:
  void run();
  void drain();
  void add_sample(std::string& events, std::uint64_t time, std::uint16_t engine,
                  std::uint64_t weight, const std::vector<std::uint32_t>& stack);

  address_space code_;
  stack_namer names_;
  std::uint64_t ticks_ = 0;
  std::uint64_t last_time_ = 0;
  std::thread thread_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::string events_;
  bool is_ending_ = false;
  bool has_ended_ = false;
};

} // namespace tscope::recorder

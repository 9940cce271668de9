#pragma once

#include "recorder/jit_map.hpp"
#include "recorder/kernel_feed.hpp"
#include "recorder/kernel_samples.hpp"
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

  /// The feed must outlive this. The second has the kernel take the samples.
  void start(const kernel_feed& kernel);
  void start_from_kernel(kernel_feed& kernel);
  /// Returns once every sample up to `end` is among the events.
  void finish(std::uint64_t end);

  /// The events not given before.
  std::string take_new();

private:
  void run();
  void drain();
  void drain_kernel(bool is_last);
  void add_taken(std::string& events, std::uint16_t engine, const sampler::sample& taken);
  std::uint32_t centre_for_unmapped(std::uint64_t address, std::string& events);
  void name_unmapped_at_end();
  void add_sample(std::string& events, std::uint64_t time, std::uint16_t engine,
                  std::uint64_t weight, const std::vector<std::uint32_t>& stack);

  address_space code_;
  jit_map compiled_;
  stack_namer names_;
  /// The centres of addresses that have no name yet. The JVM gives its names only as it ends.
  std::map<std::uint64_t, std::uint32_t> unnamed_;
  const unseen_threads* rows_ = nullptr;
  kernel_samples from_kernel_;
  /// They wait for their threads to get rows.
  std::deque<kernel_samples::taken> early_;
  std::uint64_t losses_written_ = 0;
  std::atomic<std::uint64_t> end_{~std::uint64_t{0}};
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

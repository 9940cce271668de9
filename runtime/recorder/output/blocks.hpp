// The parts of a job's log, as bytes.
#pragma once

#include "recorder/threads/job_threads.hpp"

namespace tscope::recorder {

/// Nothing for no events.
void add_block(std::string& log, std::uint16_t engine, std::uint64_t end, std::string_view events);

/// The header, and what the log says of the job's first process.
std::string opening_of_log();
std::string ending_of_log(std::uint64_t time, std::string_view reason);

/// The events of a job's threads that belong in no row.
class job_events {
public:
  /// Those that are new. A sample waits until it has its names.
  std::string take(job_threads& threads, bool with_samples);
  /// For the counters whose totals have changed.
  std::string take_counters(const std::map<std::uint32_t, std::uint64_t>& totals,
                            std::uint64_t time);

private:
  void add_sample(const placed_sample& each, std::string& events);

  std::deque<placed_sample> samples_;
  std::uint64_t ticks_ = 0;
  bool is_tree_ = false;
  std::map<std::uint32_t, std::uint64_t> counters_;
};

} // namespace tscope::recorder

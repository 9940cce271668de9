// Random programs of threads, bounded queues and locks, with a core for each thread. Beside the log
// stands what happened, for a test to calculate from.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tscope::testing {

struct simulated_pipeline {
  struct wait {
    unsigned thread = 0;
    std::string site;
    std::uint64_t from = 0;
    std::uint64_t woken_at = 0;
    std::uint64_t resumed_at = 0;
    unsigned waker = 0;
    /// The lock's number, or 0 for a queue.
    unsigned lock = 0;
  };

  struct hold {
    unsigned thread = 0;
    unsigned lock = 0;
    std::string site;
    std::uint64_t from = 0;
    std::uint64_t to = 0;
  };

  explicit simulated_pipeline(unsigned seed);

  static std::string name_of(unsigned thread) { return {static_cast<char>('a' + thread)}; }

  /// Every thread starts at 0. These are in the order in which they end.
  std::vector<wait> waits;
  std::vector<hold> holds;
  std::vector<std::uint64_t> ends; ///< by thread
  std::string log;
};

} // namespace tscope::testing

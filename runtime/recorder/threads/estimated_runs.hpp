// Stands in for the kernel's switch records, for the threads that have none. Between two readings,
// a thread gets one run as long as it wanted a CPU, and one wait for the rest. The hooks give exact
// times where they can.
#pragma once

#include "recorder/threads/facts.hpp"

#include <unordered_map>
#include <unordered_set>

namespace tscope::recorder {

class estimated_runs {
public:
  /// Takes a round's facts in time order, and appends them with switches between them.
  void add(fact each, facts& into);
  /// If so, it would change nothing.
  [[nodiscard]] bool is_idle() const { return are_all_followed_ && threads_.empty(); }

private:
  struct shown {
    pid_t process = 0;
    /// Its switches are given up to here.
    std::uint64_t until = 0;
    /// Its CPU and run-queue time, as far as runs stand for it.
    std::uint64_t wanted = 0;
    std::uint64_t blocks = 0;
    std::uint64_t exiting_at = 0;
    bool is_running = false;
    bool is_in_wait = false;
  };

  static void switch_at(std::uint64_t time, bool runs, pid_t id, shown& its, facts& into);
  static void fill(const fact& reading, shown& its, facts& into);
  static std::uint64_t likely_end(const shown& its, std::uint64_t missed_at);
  void end_process(pid_t process, std::uint64_t time, facts& into);

  void note_following(const fact& change);

  std::unordered_map<pid_t, shown> threads_;
  std::unordered_set<pid_t> followed_;
  bool are_all_followed_ = false;
};

} // namespace tscope::recorder

// An interpreter's frames are gone by the time that we get a sample of the kernel's. So a thread of
// ours reads them about as often, from the threads that have been sampled lately, if they are
// running. A sample then gets the reading that is nearest in time. Nothing is ever stopped.
#pragma once

#include "languages/language.hpp"
#include "recorder/stacks/address_space.hpp"
#include "recorder/stacks/thread_snapshot.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>

namespace tscope::recorder {

/// It must last until the process ends. Its members are for one thread.
class script_sampler {
public:
  /// Null unless the thread runs a script whose frames can be read.
  script_stack stack_for(pid_t process, const thread_snapshot& taken, const address_space& code);
  void forget(pid_t process);

private:
  struct reading {
    std::uint64_t time;
    script_stack stack;
  };

  struct watched_thread {
    pid_t own_id = 0;
    std::optional<input_file> status;
    std::uint64_t sampled_at = 0;
    std::deque<reading> readings;
  };

  struct watched_process {
    std::unique_ptr<languages::script_reader> reader;
    std::set<const code_file*> tried;
    std::unordered_map<pid_t, watched_thread> threads;
  };

  static void read(watched_process& process, watched_thread& thread);
  void watch();

  std::mutex mutex_;
  std::condition_variable has_work_;
  std::unordered_map<pid_t, watched_process> processes_;
  std::size_t watched_ = 0;
  bool has_thread_ = false;
};

} // namespace tscope::recorder

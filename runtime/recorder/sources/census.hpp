// Reads from /proc which threads a job has, what they have used, and what they wait for.
#pragma once

#include "recorder/sources/job_cpus.hpp"
#include "recorder/threads/facts.hpp"

#include <map>
#include <unordered_set>

namespace tscope::recorder {

struct busy_thread {
  pid_t process;
  pid_t id;
  /// Since the round before.
  std::uint64_t cpu_time;
};

class census {
public:
  /// `adopter` is the process that gets the job's orphans, or 0.
  census(pid_t root, bool has_descendants, pid_t adopter);

  [[nodiscard]] std::vector<pid_t> processes() const;
  [[nodiscard]] bool has(pid_t process) const { return processes_.contains(process); }
  /// Those that had run at the last reading.
  [[nodiscard]] const std::vector<busy_thread>& busy_threads() const { return busy_; }

  /// Of the processes that the last reading found. It costs far less than a reading.
  [[nodiscard]] std::uint64_t cpu_time_since_round() const;

  /// That is needed only while no other source tells of each new process.
  void look_for_processes();
  /// Follows the threads and processes that another source has told of.
  void learn_from(const fact& other, bool are_all_followed);
  /// The kernel's records of a process have ended, but it lives on, as a set-uid program does.
  [[nodiscard]] bool has_lost_a_process() const { return has_lost_a_process_; }

  /// In place of a reading. Calls `take(process)` for each.
  template <class Take> void forget_ended(Take take) {
    is_root_unstarted_ = false;
    for (auto& [id, its] : processes_) its.threads.clear();
    std::erase_if(processes_, [&](const auto& each) {
      if (kernel::thread_list(each.first, depth_).next()) return false;
      take(each.first);
      return true;
    });
  }

  /// A process that has gone gets a `waited` of no thread.
  void read(facts& into, bool are_all_followed);

  job_cpus cpus;

private:
  struct thread_entry {
    kernel::thread_account account;
    bool is_announced = false;
    bool was_seen_waiting = false;
  };

  struct member {
    pid_t parent = 0;
    std::map<pid_t, thread_entry> threads{};
    fixed_text<15> name{};
    std::uint64_t cpu_time = 0;
    std::uint64_t first_read_at = 0;
    std::uint64_t pipes_read_at = 0;
    /// By the kernel's records of its first thread.
    std::uint64_t renamed_at = 0;
    std::uint64_t records_ended_at = 0;
    unsigned rounds_unrecorded = 0;
  };

  [[nodiscard]] fixed_text<64> path_in(pid_t process, std::string_view rest) const;
  /// False once it has ended.
  bool read_process(pid_t id, member& its, facts& into, bool are_all_followed);
  void note_work(const busy_thread& thread, bool is_running);
  void read_command(pid_t id, member& its, const kernel::thread_account& account,
                    facts& into) const;
  [[nodiscard]] fact beginning_of(pid_t process, const member& its, pid_t thread,
                                  const kernel::thread_account& first, bool are_all_followed) const;
  void sample_wait(fact reading, const kernel::thread_account& before, thread_entry& its,
                   facts& into);
  void read_pipes(facts& into);

  bool has_descendants_;
  pid_t adopter_;
  /// It waits for us, which is no wait of the program's.
  bool is_root_unstarted_;
  unsigned depth_ = kernel::depth_below_proc();
  std::map<pid_t, member> processes_;
  std::vector<busy_thread> busy_;
  /// All that /proc listed last time.
  std::unordered_set<pid_t> listed_;
  /// When this round began, and the one before.
  std::optional<std::uint64_t> round_at_;
  std::optional<std::uint64_t> last_round_at_;
  bool wants_pipes_ = false;
  bool has_lost_a_process_ = false;
};

} // namespace tscope::recorder

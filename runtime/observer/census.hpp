// Reads from /proc which threads a job has, what they have used, and what they wait for.
#pragma once

#include "observer/observation.hpp"

#include <map>
#include <unordered_set>

namespace tscope::observer {

class census {
public:
  /// A root that ts-record has started has no descendants yet, and ts-record will adopt its
  /// orphans.
  census(pid_t root, bool is_tree, bool is_started_by_us);

  [[nodiscard]] std::vector<pid_t> processes() const;
  /// The kernel's records will tell of each new process, and of when each thread began.
  void rely_on_switches() { has_switches_ = true; }
  /// With switch records, that is needed only once some have been lost.
  void look_for_processes();

  void follow(pid_t process, pid_t parent);
  /// The kernel's records of it have ended. If it lives on, it has become a set-uid program.
  void note_last_record_of(pid_t process);
  [[nodiscard]] bool has_lost_a_process() const { return has_lost_a_process_; }

  void read(observations& into);

private:
  struct thread_entry {
    kernel::thread_account account;
    bool was_seen_waiting = false;
  };

  struct member {
    pid_t parent = 0;
    std::map<pid_t, thread_entry> threads{};
    fixed_text<15> name{};
    std::uint64_t first_read_at = 0;
    std::uint64_t pipes_read_at = 0;
    bool has_had_last_record = false;
  };

  /// False once it has ended.
  bool read_process(pid_t id, member& its, observations& into);
  void announce(pid_t process, const member& its, pid_t thread, const kernel::thread_account& first,
                observations& into) const;
  void sample_wait(observation reading, const kernel::thread_account& before, thread_entry& its,
                   observations& into);
  void read_pipes(observations& into);

  bool is_tree_;
  bool has_switches_ = false;
  pid_t adopter_ = 0;
  std::map<pid_t, member> processes_;
  /// All that /proc listed last time.
  std::unordered_set<pid_t> listed_;
  /// When this round began, and the one before. 0 if there was none.
  std::uint64_t round_at_ = 0;
  std::uint64_t last_round_at_ = 0;
  bool wants_pipes_ = false;
  bool has_lost_a_process_ = false;
};

} // namespace tscope::observer

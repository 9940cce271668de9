// The buffers of all the processes of a job that have hooks, or were built with the flag.
#pragma once

#include "recorder/sources/entrance.hpp"
#include "recorder/sources/joined_process.hpp"

namespace tscope::recorder {

class hook_buffers {
public:
  /// Both must outlive it.
  hook_buffers(entrance& door, namer& names) : door_(&door), names_(&names) {}

  /// Takes in the processes that are new, and prints their warnings.
  void admit(facts& into);
  /// What is new. Rings stay as they are.
  void read(facts& into, bool samples_only_in_kernel, bool has_all_wakers);
  /// What rings hold, and from when on they all do. It can be asked again.
  std::uint64_t read_rings(facts& into, std::uint64_t& until);
  /// It has ended, or called exec, or closed its log.
  void let_go(pid_t process, std::uint64_t time, facts& into);
  /// For the end of the log. They wait until `mark_all_closed`.
  void stop_all();
  void finish_all(std::uint64_t time, facts& into);
  void mark_all_closed();

  void limit_detail(std::uint64_t grain, bool is_off);
  /// Whether a thread waits for what the last reading had to be in the file.
  [[nodiscard]] bool wants_flush() const;
  void acknowledge_flushes();

  [[nodiscard]] const std::map<pid_t, std::unique_ptr<joined_process>>& processes() const {
    return processes_;
  }
  /// From when on the rings of the processes that have gone were whole.
  [[nodiscard]] std::uint64_t whole_from() const { return whole_from_; }
  [[nodiscard]] bool has_server() const { return has_server_; }
  /// Of threads that had no engine. Since it was last asked.
  std::uint64_t take_lost() { return std::exchange(lost_, 0); }

  counter_totals counters;

private:
  void take_in(const arrival& fresh, facts& into);
  void read_state(joined_process& its, facts& into);
  void finish(joined_process& its, std::uint64_t time, facts& into);

  entrance* door_;
  namer* names_;
  std::map<pid_t, std::unique_ptr<joined_process>> processes_;
  std::set<std::string> warnings_;
  std::uint64_t joins_ = 0;
  std::uint64_t streams_ = 0;
  std::uint64_t whole_from_ = 0;
  std::uint64_t lost_ = 0;
  bool samples_only_in_kernel_ = false;
  bool has_server_ = false;
};

} // namespace tscope::recorder

// All that the log of a job has, when it is recorded from outside.
//
// In each round the census reads every thread. The history then goes as far as the round before,
// when all that happened until then is known. The rows go a round less far, so that each wait that
// they show has ended or has been seen.
#pragma once

#include "kernel/children_cpu.hpp"
#include "kernel/cpu_quota.hpp"
#include "observer/census.hpp"
#include "observer/estimated_runs.hpp"
#include "observer/history.hpp"
#include "observer/rows.hpp"
#include "observer/task_records.hpp"
#include "trace/output/log_sources.hpp"

namespace tscope::observer {

class job_feed final : public trace::kernel_source {
public:
  /// For `tracer.process`, whose clock must be the monotonic one. The log's time starts here.
  explicit job_feed(bool is_tree);

  [[nodiscard]] const kernel::followed& followed() const { return followed_; }
  /// Each is readable when `drain` should be called before its time.
  [[nodiscard]] std::vector<int> descriptors() const { return records_.rings().descriptors(); }

  /// Takes what the kernel and the hooks have noted, which have only so much room.
  void drain();
  [[nodiscard]] bool is_due() const;
  void read_round();
  void note_children_cpu(std::uint64_t total) { children_.note(total); }
  /// Gives the time at which the log ends.
  std::uint64_t finish();

  /// For a marker. `what` follows "the log lacks". Each is said once.
  void note_gap(const std::string& what);

  [[nodiscard]] const observer::rows& rows() const { return rows_; }
  [[nodiscard]] const observer::history& history() const { return history_; }

  void read_accounts(std::optional<std::uint64_t> /*end*/) override {}
  std::string_view take_accounts() override;
  std::string_view catch_up(std::uint16_t engine, trace::mark& state, std::uint64_t now,
                            bool is_last) override;
  void forget_taken() override { taken_.clear(); }

private:
  bool open_records();
  void take_note(const tree::note& note);
  void plan_next_round(std::uint64_t cost);
  void gather_round();
  void pass_to_history();
  void write_rows(std::uint64_t until);

  census census_;
  kernel::followed followed_;
  task_records records_;
  bool has_switches_ = open_records();
  tree::note_box* notes_ = nullptr;
  cpu_mask cpus_;
  std::optional<kernel::cpu_quota> quota_;
  kernel::children_cpu children_;

  /// The monotonic clock at the log's start.
  std::uint64_t zero_ = 0;
  observations fresh_;
  estimated_runs estimates_;
  step_queue steps_;
  job_accounts accounts_;
  observer::history history_;
  observer::rows rows_;

  /// When the last two rounds began.
  std::uint64_t last_round_ = 0;
  std::uint64_t round_before_ = 0;
  std::uint64_t due_at_ = 0;
  std::uint64_t paid_until_ = 0;

  std::string process_events_;
  std::set<std::string> gaps_;
  std::uint64_t losses_written_ = 0;
  std::deque<std::string> taken_;
};

} // namespace tscope::observer

// All that a recorder learns from the kernel. Only under ts-record does it change engines' events.
#pragma once

#include "recorder/run_splitter.hpp"
#include "recorder/unseen_threads.hpp"
#include "support/supervisor.hpp"
#include "trace/output/log_sources.hpp"

namespace tscope::recorder {

/// Turns the gaps into events, for one log. A flight recorder has one for each snapshot.
class gap_writer {
public:
  gap_writer(off_cpu_times& times, unseen_threads& unseen);

  std::string_view amend(std::uint16_t engine, std::string_view events);
  std::string_view catch_up(std::uint16_t engine, trace::mark& state, std::uint64_t now,
                            bool is_last);
  void forget_taken() { taken_.clear(); }

  [[nodiscard]] const run_splitter& splitter_of(std::uint16_t engine) const {
    return splitters_[engine];
  }

private:
  unseen_threads* unseen_;
  std::vector<run_splitter> splitters_;
  std::deque<std::string> taken_;
  bool is_recorded_ = is_recorded();
};

/// It must last until the process ends.
class kernel_feed final : public trace::kernel_source {
public:
  kernel_feed();

  void read_accounts(std::optional<std::uint64_t> end) override;
  std::string_view take_accounts() override;
  std::string_view amend(std::uint16_t engine, std::string_view events) override;
  std::string_view catch_up(std::uint16_t engine, trace::mark& state, std::uint64_t now,
                            bool is_last) override;
  void forget_taken() override { gaps_.forget_taken(); }

  /// From here on there is nothing to read.
  void note_host_gone() { is_host_gone_ = true; }
  void note_children_cpu(std::uint64_t total) { accounts_.note_children_cpu(total); }

  off_cpu_times& times() { return times_; }
  [[nodiscard]] const unseen_threads& unseen() const { return unseen_; }

private:
  void note_sleepers(const std::vector<pid_t>& before);

  off_cpu_times times_;
  unseen_threads unseen_{times_};
  gap_writer gaps_{times_, unseen_};
  trace::account_log accounts_;
  std::string taken_accounts_;
  std::uint64_t losses_written_ = 0;
  bool is_host_gone_ = false;
};

} // namespace tscope::recorder

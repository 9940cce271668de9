// The samples of a traced process. Its signal handler takes them. Under ts-record the kernel takes
// some as well, which count only for a thread that the signal does not reach.
#pragma once

#include "recorder/kernel_feed.hpp"
#include "recorder/kernel_samples.hpp"
#include "recorder/sample_feed.hpp"

namespace tscope::recorder {

class engine_samples final : public sample_source {
public:
  /// The feed must outlive it.
  explicit engine_samples(kernel_feed& kernel);

  void drain(std::optional<std::uint64_t> end) override;

private:
  using record = kernel_samples::record;

  /// The kernel's samples of an engine, since the last that its signal gave.
  struct stand_ins {
    std::deque<record> held;
    std::uint64_t weight_used = 0;
  };

  [[nodiscard]] std::optional<std::uint16_t> engine_of(pid_t thread) const;
  void hold_kernel_samples(bool is_last);
  void use_stand_ins(std::uint16_t engine, std::uint64_t until);

  sampled_process host_;
  const unseen_threads* unseen_;
  kernel_samples from_kernel_;
  /// For how many of the signal's samples each of the kernel's stands.
  std::uint32_t weight_ = 1;
  /// They wait for their threads to get rows.
  std::vector<record> without_row_;
  std::map<std::uint16_t, stand_ins> by_engine_;
};

} // namespace tscope::recorder

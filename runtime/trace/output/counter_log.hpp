#pragma once

#include "trace/output/log_sources.hpp"

namespace tscope::trace {

/// What the log has said of the counters. An engine's array stays, and goes on, when its thread
/// ends.
class counter_log {
public:
  /// What was counted before belongs to an earlier log.
  void begin(const log_sources& sources) {
    sources_ = sources;
    for (std::uint32_t slot = 1; is_used(slot); ++slot)
      before_[slot] = written_[slot] = total_of(slot);
  }

  /// Reads the totals. The names of all that it finds are defined by then.
  void take() {
    for (taken_ = 1; is_used(taken_); ++taken_) totals_[taken_] = total_of(taken_);
  }

  char* encode_changes(char* at, std::uint64_t time) {
    for (std::uint32_t slot = 1; slot < taken_; ++slot) {
      if (written_[slot] == totals_[slot]) continue;
      written_[slot] = totals_[slot];
      at = eventlog::encode<"counter">(at, time, sources_.state->counter_sites[slot].load(),
                                       totals_[slot] - before_[slot]);
    }
    return at;
  }

private:
  [[nodiscard]] bool is_used(std::uint32_t slot) const {
    return slot < counter_slots && sources_.state->counter_sites[slot] != 0;
  }

  [[nodiscard]] std::uint64_t total_of(std::uint32_t slot) const {
    std::uint64_t total = std::atomic_ref(sources_.state->counts_without_engine[slot])
                              .load(std::memory_order_relaxed);
    for (channel* each : *sources_.channels)
      if (each != nullptr)
        total += std::atomic_ref(each->counts[slot]).load(std::memory_order_relaxed);
    return total;
  }

  log_sources sources_;
  std::uint32_t taken_ = 0;
  counter_array before_{};
  counter_array written_{};
  counter_array totals_{};
};

} // namespace tscope::trace

// How a log loses detail as it grows, so that it never passes twice its limit.
#pragma once

#include "trace/output/log_file.hpp"

namespace tscope::trace {

/// Each stage begins at a greater size.
enum class detail : std::uint8_t {
  whole,
  folded, ///< with a grain that keeps growing
  summed, ///< no events of engines, but their `run_sums`
  totals, ///< no samples and no accounts of threads, and the sums ever less often
};

class size_limit {
public:
  /// 0 is none.
  void begin(std::uint64_t limit) {
    *this = {};
    limit_ = limit;
  }

  /// After each write. True if the stage or the grain has changed, which it says once for each
  /// stage.
  bool update(const log_file& file);

  [[nodiscard]] detail stage() const { return stage_; }
  /// The least that it needs, or 0.
  [[nodiscard]] std::uint64_t grain() const { return grain_; }
  /// Less than was asked for, if the disk is nearly full.
  [[nodiscard]] std::uint64_t limit() const { return limit_; }

  /// Whether the totals are to be written now. Those of a century take 100 KB.
  bool are_totals_due(std::uint64_t now);

private:
  std::uint64_t limit_ = 0;
  bool is_for_disk_ = false;
  std::uint64_t disk_checked_at_ = 0;
  detail stage_ = detail::whole;
  std::uint64_t grain_ = 0;
  std::uint64_t totals_due_at_ = 0;
};

} // namespace tscope::trace

#pragma once

#include <atomic>

namespace tscope::adapters {

/// Something that the log may turn out to lack.
class log_gap {
public:
  /// `what` follows "the log lacks".
  constexpr explicit log_gap(const char* what) noexcept : what_(what) {}

  /// Says so once: to the user now, and in the log for ts-stat to repeat.
  void report() {
    if (!is_reported()) report_first();
  }

  [[nodiscard]] bool is_reported() const { return is_reported_.load(std::memory_order_relaxed); }

private:
  void report_first();

  const char* what_;
  std::atomic<bool> is_reported_{false};
};

} // namespace tscope::adapters

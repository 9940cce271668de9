#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

namespace tscope::recorder {

/// Notices when the traced process dies or calls `exec`, and has the log closed. It must outlive
/// its threads, which end only with the process.
class host_watch {
public:
  /// Takes over the descriptor.
  void start(int arena);

  /// By the log's clock.
  [[nodiscard]] std::optional<std::uint64_t> gone_at() const {
    const std::uint64_t time = gone_at_;
    return time != 0 ? std::optional(time) : std::nullopt;
  }

private:
  void note_gone();

  std::atomic<std::uint64_t> gone_at_{0};
};

/// A descriptor for the same file, which does not share the locks of this one. It closes that.
int reopen_arena(int inherited);

} // namespace tscope::recorder

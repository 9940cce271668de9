#pragma once

#include "model/log_facts.hpp"
#include "model/run_states.hpp"
#include "timeline/sites/sites.hpp"

namespace tscope::eventlog {

/// The time from the request for a collection until all engines have stopped for it.
struct gc_sync_figures {
  moments waits;
  longest_stretch longest;
  /// The part in which a context still ran, and the work that was done in it.
  std::uint64_t behind_contexts = 0;
  std::uint64_t work = 0;
  /// The one that stopped last in the longest wait, or 0.
  std::uint32_t slowest_context = 0;
};

struct gc_figures {
  moments pauses;
  longest_stretch longest;
  gc_sync_figures sync;
  std::uint64_t bytes_copied = 0;
  std::uint64_t bytes_allocated = 0;
};

/// A collection lasts as long as its leader's part in it, as in GHC's own statistics. In a log that
/// names no leaders, it lasts while any engine collects.
class gc_meter {
public:
  explicit gc_meter(const log_facts& facts);

  [[gnu::always_inline]] void on(instant at, const context_changed& changed) {
    if (has_requests_) [[unlikely]]
      count_running(at, changed);
  }

  void on(instant at, gc_requested requested);
  void on(instant at, gc_began began);
  void on(instant at, gc_ended /*ended*/) { end(engines_[at.engine], at.time); }
  void on(instant at, gc_reported report);

  /// The engine's total since the start.
  void note_allocated(std::uint16_t engine, std::uint64_t bytes) {
    engines_[engine].allocated = bytes;
  }

  void forget_counts();
  gc_figures finish(std::uint64_t now);

private:
  /// Totals since the start, whose differences say what went on in a wait.
  struct reading {
    std::uint64_t time = 0;
    std::uint64_t work = 0;
    std::uint64_t with_work = 0;
    std::uint32_t last_stopped = 0;
  };

  struct collector {
    time_window part{0, 0};
    std::optional<reading> request;
    reading at_begin;
    bool is_collecting = false;
    bool leads = false;
    std::uint64_t allocated = 0;
    std::uint64_t allocated_before = 0;
  };

  void count_running(instant at, const context_changed& changed);
  const reading& read(std::uint64_t now);
  void end_sync(collector& leader, const reading& at_end);
  void end(collector& self, std::uint64_t now);
  void add_pause(time_window pause);

  std::vector<collector> engines_;
  bool has_reports_;
  bool has_requests_;
  unsigned collecting_ = 0;
  std::uint64_t first_begin_ = 0;
  unsigned running_ = 0;
  reading totals_;
  /// A leader that has begun before the others stopped, as in the oldest logs of GHC.
  collector* early_leader_ = nullptr;
  gc_figures figures_;
};

} // namespace tscope::eventlog

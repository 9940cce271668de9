// The calls of one engine that may yet be folded, and the totals from which a reader gets back what
// was folded between them.
#pragma once

#include "trace/fold/sums.hpp"

namespace tscope::trace {

/// An engine's clocks at one moment. Only their differences mean anything.
struct progress {
  std::uint64_t time = 0;
  std::uint64_t work = 0;
  /// The longest chain of work that leads to what runs.
  std::uint64_t chain = 0;
  /// The parts of `work` that were in folded tasks, in folded conjunctions or tasks, and in folded
  /// scopes.
  std::uint64_t in_tasks = 0;
  std::uint64_t in_sites = 0;
  std::uint64_t in_scopes = 0;
  /// Of the latest to be folded.
  std::uint32_t site = 0;
  std::uint32_t scope = 0;

  /// What the running context did itself.
  [[nodiscard]] std::uint64_t own_work_since(const progress& earlier) const {
    return work - earlier.work - (in_tasks - earlier.in_tasks);
  }
};

enum class call : std::uint8_t {
  conjunction, ///< its beginning
  fork,        ///< the same, with its first spark
  member,      ///< its owner's `conjunct_begin`
  work_share,  ///< or the chunks of one, in such a conjunction
  spark,
  overflow,
  conjunct_end,
  take_back, ///< the same, with a spark's fizzling
  fizzle,
  scope,
  stop,
  task, ///< a new context starts on a spark
  arrival,
};

/// The events of one call to the tracer.
struct alignas(64) held_call {
  static constexpr std::size_t max_size = 64;

  std::array<char, max_size> bytes;
  progress before;
  /// Where the call takes the context to another chain.
  std::uint64_t chain_after;
  /// Of its conjunction, gate or context, or a scope's depth.
  std::uint64_t id;
  std::uint32_t site;
  std::uint32_t spark;
  call kind;
  std::uint8_t size;
  bool runs_after;
  /// Of a stop.
  eventlog::stop_status status;
  eventlog::stop_detail detail;

  [[nodiscard]] bool begins(std::uint64_t conjunction) const {
    return (kind == call::conjunction || kind == call::fork) && id == conjunction;
  }
};

/// What folded work has arrived at a gate, or has ended as conjuncts of a conjunction.
struct folded_arrival {
  std::uint64_t target = 0;
  std::uint64_t chain = 0;
  std::uint64_t work = 0;
  std::uint32_t site = 0;
  /// Arrivals that are held.
  std::uint32_t unfolded = 0;
  bool has_any = false;
  /// None of the gate's events has been written.
  bool is_whole = false;
};

} // namespace tscope::trace

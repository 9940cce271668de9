// What an index holds. docs/architecture.md says how it is used.
#pragma once

#include "index/cells.hpp"
#include "index/long_bars.hpp"
#include "model/log_facts.hpp"
#include "reader/time_order.hpp"

namespace tscope::eventlog::index {

/// A filter of what a stretch of the log has to find: a bit for texts, one for samples, and others
/// that sites share.
struct search_bits {
  static constexpr std::uint64_t of_texts = 1;
  static constexpr std::uint64_t of_samples = 2;
  static constexpr std::uint64_t of_site(std::uint32_t id) { return std::uint64_t{4} << id % 62U; }
};

/// The site that an event names for a scope, conjunction, task or wait, or 0.
inline std::uint32_t site_named_by(const event& each) {
  switch (each.kind) {
  case id_of("scope_begin"):
  case id_of("wait_site"):
  case id_of("spark_site"): return get<"scope_begin", "site">(each);
  case id_of("conjunction_begin"): return get<"conjunction_begin", "site">(each);
  case id_of("future_create"): return get<"future_create", "site">(each);
  default: return 0;
  }
}

inline bool has_text(const event& each) {
  return each.kind == id_of("message") || each.kind == id_of("marker") ||
         each.kind == id_of("runtime_message") || each.kind == id_of("context_label");
}

/// A moment from which reading can start: all events before `time` are in its state.
struct snapshot_entry {
  std::uint64_t time = 0;
  std::uint64_t events_before = 0;
  /// Of the events up to the next.
  std::uint64_t search_bits = 0;
  frame_place place{};
};

struct snapshot {
  std::string alive; ///< from `live_state`
  std::string bars;  ///< from `bar_tracker`

  template <class Archive> void serialize(Archive& archive) { archive(alive, bars); }
};

struct contents {
  std::string identity;
  log_facts::saved facts{};
  /// Where the log is cut or damaged.
  std::vector<std::string> faults;
  time_window window;
  /// Of a `std::vector<time_order::known_segment>`.
  frame_place segments;
  /// The first is at time 0, and has no state.
  std::vector<snapshot_entry> snapshots;
  std::vector<cell_level> cells;
  std::vector<bar_page> long_bars;
  /// What the viewer keeps beside these.
  frame_place of_viewer;

  template <class Archive> void serialize(Archive& archive) {
    archive(identity, facts, faults, window, segments, snapshots, cells, long_bars, of_viewer);
  }
};

} // namespace tscope::eventlog::index

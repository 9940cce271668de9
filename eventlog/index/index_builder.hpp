// Writes an index during the two passes over a log. Its parts are spaced by the log's bytes, so
// that together they stay under a tenth of those.
#pragma once

#include "index/contents.hpp"
#include "index/live_state.hpp"
#include "timeline/slices/slicer.hpp"

namespace tscope::eventlog::index {

/// Watches the first pass of a `time_order`.
class segment_lister {
public:
  /// Smaller than usual, since a view of many engines has to read at least one for each.
  static constexpr time_order::limits limits{2048, std::size_t{32} << 20U};

  void add(const event& each) {
    open_.earliest = std::min(each.time, open_.earliest);
    open_.latest = std::max(each.time, open_.latest);
    open_.has_definitions = open_.has_definitions || is_definition(each);
  }

  void end_segment(const time_order::extent& ended) {
    open_.bytes = ended;
    segments_.push_back(std::exchange(open_, {}));
  }

  std::vector<time_order::known_segment> take() { return std::move(segments_); }

private:
  time_order::known_segment open_;
  std::vector<time_order::known_segment> segments_;
};

class index_builder final : private timeline::slice_sink {
public:
  /// All references must outlive it. `also` is told of the counters' readings.
  index_builder(const log_facts& facts, time_window window, index_file& file,
                timeline::slice_sink& also);

  /// For every event, in time order.
  void add(const event& each) {
    if (bytes_ >= next_tick_at_ && each.time > last_time_) [[unlikely]]
      end_tick(each.time);
    last_time_ = std::max(each.time, last_time_);
    bytes_ += event_prefix_size + each.size;
    ++events_;
    note_for_search(each);
    alive_.add(each);
    bars_.add(each);
  }

  /// Fills in its parts.
  void finish(contents& into);
  [[nodiscard]] const timeline::slicer& bars() const { return bars_; }

private:
  static constexpr std::uint64_t least_between_snapshots = std::uint64_t{512} << 10U;

  void on_change(std::uint16_t engine, std::uint64_t time, timeline::activity next) override {
    cells_.on_change(engine, time, next);
  }
  void on_slice(const timeline::slice& ended) override;
  void on_reading(const timeline::reading& taken) override { also_->on_reading(taken); }

  void note_for_search(const event& each) {
    if (const std::uint32_t site = site_named_by(each); site != 0)
      snapshots_.back().search_bits |= search_bits::of_site(site);
    else if (has_text(each))
      snapshots_.back().search_bits |= search_bits::of_texts;
    else if (each.kind == id_of("time_sample"))
      snapshots_.back().search_bits |= search_bits::of_samples;
  }

  void end_tick(std::uint64_t time);

  index_file* file_;
  timeline::slice_sink* also_;
  time_window window_;
  std::uint64_t bytes_in_a_tick_;
  cell_writer cells_;
  long_bar_writer long_bars_;
  live_state alive_;
  timeline::slicer bars_;
  std::vector<snapshot_entry> snapshots_{1};

  std::uint64_t events_ = 0;
  std::uint64_t bytes_ = 0;
  std::uint64_t last_time_;
  std::uint64_t next_tick_at_;
  std::uint64_t next_snapshot_at_ = least_between_snapshots;
  /// When the latest ticks ended. A bar that began before them all is long.
  std::array<std::uint64_t, 16> tick_ends_{};
  std::size_t oldest_tick_ = 0;
};

} // namespace tscope::eventlog::index

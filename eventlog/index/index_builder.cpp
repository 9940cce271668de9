#include "index/index_builder.hpp"

namespace tscope::eventlog::index {
namespace {

/// Cells then come to 6% of the log before they are compressed.
std::uint64_t bytes_in_a_tick(unsigned engines) {
  return std::max<std::uint64_t>(4096, 22 * sizeof(cell) * engines);
}

} // namespace

index_builder::index_builder(const log_facts& facts, time_window window, index_file& file,
                             timeline::slice_sink& also)
    : file_(&file), also_(&also), window_(window),
      bytes_in_a_tick_(bytes_in_a_tick(facts.engines())),
      cells_(facts.engines(), window.from, file), long_bars_(file), alive_(facts),
      bars_(facts, window.from, *this), last_time_(window.from), next_tick_at_(bytes_in_a_tick_) {}

void index_builder::on_slice(const timeline::slice& ended) {
  constexpr std::uint64_t columns_of_a_wide_screen = 4096;
  constexpr std::uint64_t log_bytes_for_each = 1500;
  constexpr std::uint64_t free_of_charge = 20'000;
  also_->on_slice(ended);
  const bool is_long =
      ended.to - ended.from > (window_.to - window_.from) / columns_of_a_wide_screen ||
      (ended.from < tick_ends_[oldest_tick_] && ended.to >= last_time_);
  if (is_long && long_bars_.count() < free_of_charge + bytes_ / log_bytes_for_each)
    long_bars_.add(ended);
}

void index_builder::end_tick(std::uint64_t time) {
  // So that they come to a fiftieth of the log, and take little of the time.
  constexpr std::uint64_t over_written_size = 50;
  constexpr std::uint64_t over_raw_size = 6;
  cells_.end_tick(time);
  next_tick_at_ = bytes_ + bytes_in_a_tick_;
  tick_ends_[oldest_tick_] = time;
  oldest_tick_ = (oldest_tick_ + 1) % tick_ends_.size();
  if (bytes_ < next_snapshot_at_) return;
  const snapshot state{alive_.as_events(), bars_.save()};
  const frame_place place = file_->add(state);
  snapshots_.push_back({time, events_, 0, place});
  next_snapshot_at_ = bytes_ + std::max({least_between_snapshots, over_written_size * place.size,
                                         over_raw_size * (state.alive.size() + state.bars.size())});
}

void index_builder::finish(contents& into) {
  bars_.finish(window_.to);
  cells_.end_tick(window_.to);
  into.window = window_;
  into.snapshots = std::move(snapshots_);
  into.cells = cells_.finish();
  into.long_bars = long_bars_.finish();
}

} // namespace tscope::eventlog::index

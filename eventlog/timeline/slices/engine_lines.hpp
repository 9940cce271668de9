// The slices that each engine has open.
#pragma once

#include "timeline/slices/live_records.hpp"

namespace tscope::eventlog::timeline {

class engine_lines {
public:
  struct lines {
    slice open{};
    /// Its last wait. The gate or join that tells who ended it is logged only after it.
    slice held{};
    /// The context whose scopes it shows, or 0.
    std::uint64_t shown = 0;

    std::uint64_t last_spark = 0;
    std::uint64_t pooled_sparks = 0;
    std::vector<slice> scopes{};

    template <class Archive> void serialize(Archive& archive) {
      archive(open, held, shown, last_spark, pooled_sparks, scopes);
    }
  };

  engine_lines(unsigned engines, std::uint64_t start, activity first, slice_sink& sink)
      : sink_(&sink), lines_(engines), depths_(engines) {
    for (std::uint16_t engine = 0; lines & each : lines_) {
      each.open = {.from = start, .engine = engine, .doing = first};
      sink.on_change(engine++, start, first);
    }
  }

  lines& operator[](std::uint16_t engine) { return lines_[engine]; }
  const lines& operator[](std::uint16_t engine) const { return lines_[engine]; }
  [[nodiscard]] std::size_t size() const { return lines_.size(); }
  [[nodiscard]] const std::vector<std::uint8_t>& depths() const { return depths_; }
  [[nodiscard]] slice_sink& sink() const { return *sink_; }
  void send_to(slice_sink& sink) { sink_ = &sink; }

  /// Ends the open slice, and gives the next, which has only its activity so far.
  [[gnu::always_inline]] slice& begin(std::uint16_t engine, std::uint64_t time, activity doing) {
    lines& its = lines_[engine];
    time = std::max(time, its.open.from);
    if (time != its.open.from) end_open(its, time);
    if (doing != its.open.doing) sink_->on_change(engine, time, doing);
    return its.open = {.from = time, .engine = engine, .doing = doing};
  }

  void begin_scope(std::uint16_t engine, std::uint64_t time, std::uint32_t site) {
    lines& its = lines_[engine];
    if (its.scopes.size() == most_scope_lines) return;
    const auto depth = static_cast<std::uint8_t>(its.scopes.size() + 1);
    its.scopes.push_back({.from = time,
                          .context = static_cast<std::uint32_t>(its.shown),
                          .site = site,
                          .engine = engine,
                          .depth = depth,
                          .doing = activity::working});
    depths_[engine] = std::max(depth, depths_[engine]);
  }

  void end_scopes_beyond(std::size_t kept, std::uint16_t engine, std::uint64_t time) {
    for (std::vector<slice>& open = lines_[engine].scopes; open.size() > kept; open.pop_back()) {
      open.back().to = time;
      if (time > open.back().from) sink_->on_slice(open.back());
    }
  }

  void finish(std::uint64_t time) {
    for (lines& its : lines_) {
      end_scopes_beyond(0, its.open.engine, time);
      begin(its.open.engine, time, its.open.doing);
      release_held(its);
    }
  }

  [[nodiscard]] activity_times times_until(std::uint64_t time) const {
    activity_times times = times_;
    for (const lines& each : lines_)
      times[static_cast<std::size_t>(each.open.doing)] += time - std::min(each.open.from, time);
    return times;
  }

  template <class Archive> void serialize(Archive& archive) { archive(lines_, times_); }

private:
  void release_held(lines& its) {
    if (its.held.to != 0) sink_->on_slice(its.held);
    its.held.to = 0;
  }

  void end_open(lines& its, std::uint64_t time) {
    its.open.to = time;
    times_[static_cast<std::size_t>(its.open.doing)] += time - its.open.from;
    if (!is_wait(its.open.doing)) {
      sink_->on_slice(its.open);
      return;
    }
    release_held(its);
    its.held = its.open;
  }

  slice_sink* sink_;
  std::vector<lines> lines_;
  std::vector<std::uint8_t> depths_;
  activity_times times_{};
};

} // namespace tscope::eventlog::timeline

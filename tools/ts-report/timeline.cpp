#include "ts-report/timeline.hpp"

namespace tscope::tools {
namespace {

/// Either comes to at most about 5 MB of the page.
constexpr std::size_t most_stretches = 200'000;
constexpr std::uint64_t most_slices = 80'000;

/// The least of 1, 2, 5, 10, 20 and so on that is no less.
std::uint64_t rounded_up(std::uint64_t width) {
  for (std::uint64_t power = 1;; power *= 10)
    for (const std::uint64_t step : {1U, 2U, 5U})
      if (step * power >= width) return step * power;
}

} // namespace

timeline::timeline(const eventlog::run_meter& meter, unsigned engines)
    : meter_(&meter), window_(meter.window()), rows_(engines) {
  const std::uint64_t elapsed = window_.to - window_.from;
  slice_width_ =
      rounded_up(elapsed / std::max<std::uint64_t>(most_slices / std::max(engines, 2U), 1) + 1);
  for (std::size_t engine = 0; engine < rows_.size(); ++engine) {
    rows_[engine].doing = meter.activity_of(static_cast<std::uint16_t>(engine));
    rows_[engine].slices.resize((elapsed + slice_width_ - 1) / slice_width_);
  }
}

void timeline::close(row& current, std::uint64_t now) {
  if (now <= current.since) return;
  if (++stretch_count_ <= most_stretches)
    current.stretches.push_back({now - current.since, current.doing});
  while (current.since < now) {
    const std::uint64_t slice_end = (current.slice_index + 1) * slice_width_;
    const std::uint64_t time = std::min(now, slice_end) - current.since;
    slice& part = current.slices[current.slice_index];
    part.times[current.doing.state] += time;
    if (current.doing.state == eventlog::engine_state::working && time > part.longest) {
      part.doing = current.doing;
      part.longest = time;
    }
    if ((current.since += time) == slice_end) ++current.slice_index;
  }
}

void timeline::write(eventlog::json_writer& json) {
  for (row& each : rows_) close(each, window_.to - window_.from);
  const bool is_whole = stretch_count_ <= most_stretches;
  const auto write_activity = [&](const activity& doing) {
    json.value(doing.context).value(doing.doing.site).value(doing.doing.scope);
  };
  json("resolution_ns", is_whole ? 0 : slice_width_).key("rows").list(rows_, [&](const row& each) {
    if (is_whole) {
      json.list(each.stretches, [&](const stretch& one) {
        json.value(one.duration).value(static_cast<unsigned>(one.doing.state));
        write_activity(one.doing);
      });
    } else {
      json.list(each.slices, [&](const slice& one) {
        for (const std::uint64_t time : one.times.times) json.value(time);
        write_activity(one.doing);
      });
    }
  });
}

} // namespace tscope::tools

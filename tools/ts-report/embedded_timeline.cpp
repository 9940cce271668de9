#include "ts-report/embedded_timeline.hpp"

namespace tscope::tools {
namespace {

using namespace eventlog;

/// Each of these comes to at most about 6 MB of the page.
constexpr std::size_t most_bars = 200'000;
constexpr std::size_t most_bars_beside_slices = 20'000;
constexpr std::size_t most_messages = 10'000;

/// The least of 1, 2, 5, 10, 20 and so on that gives few enough slices.
std::uint64_t slice_width_for(time_window window, unsigned engines) {
  const std::uint64_t slices = std::clamp(250'000 / std::max(engines, 1U), 16U, 20'000U);
  for (std::uint64_t power = 1;; power *= 10)
    for (const std::uint64_t step : {1U, 2U, 5U})
      if (step * power > (window.to - window.from) / slices) return step * power;
}

viewer::columns slices_of(time_window window, std::uint64_t width, unsigned engines) {
  const std::uint64_t count = (window.to - window.from) / width + 1;
  std::vector<viewer::lane> lanes(engines);
  for (unsigned engine = 0; engine < engines; ++engine)
    lanes[engine] = {static_cast<std::uint16_t>(engine)};
  return {{window.from, window.from + count * width}, count, std::move(lanes), engines};
}

} // namespace

embedded_timeline::embedded_timeline(time_window window, unsigned engines,
                                     viewer::annotations& notes)
    : window_(window), notes_(&notes), slice_width_(slice_width_for(window, engines)),
      slices_(slices_of(window, slice_width_, engines)) {}

void embedded_timeline::on_slice(const timeline::slice& ended) {
  slices_.add(ended, window_);
  notes_->on_slice(ended);
  if (ended.to - ended.from < shortest_) return;
  bars_.push_back(ended);
  while (bars_.size() > (shortest_ == 0 ? most_bars : most_bars_beside_slices)) {
    shortest_ = std::max(2 * shortest_, slice_width_);
    std::erase_if(bars_,
                  [this](const timeline::slice& each) { return each.to - each.from < shortest_; });
  }
}

void embedded_timeline::add_message(const event& each) {
  if (each.kind == id_of("events_lost") || !window_.has(each.time)) return;
  if (++messages_seen_ <= most_messages)
    messages_.push_back(
        {each.time, each.engine, std::string(each.payload().substr(0, viewer::longest_text))});
}

void embedded_timeline::write(json_writer& json) const {
  json("shortest_ns", shortest_).key("bars").list(bars_, [&](const timeline::slice& each) {
    viewer::write_bar(json, each, window_.from);
  });
  json("messages_seen", messages_seen_).key("texts").objects(messages_, [&](const message& each) {
    json("time", each.time - window_.from)("engine", each.engine)("text", each.text);
  });
  if (shortest_ == 0) return;
  json.key("slices").object([&] {
    json("width_ns", slice_width_);
    slices_.write(json);
    slices_.write_totals(json.key("totals"));
  });
}

} // namespace tscope::tools

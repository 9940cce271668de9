#include "viewer/columns.hpp"

#include "viewer/page.hpp"

namespace tscope::viewer {

using namespace eventlog;

columns::columns(time_window window, std::size_t count, std::vector<lane> lanes, unsigned engines)
    : window_(window), count_(count),
      width_(static_cast<double>(window.to - window.from) / static_cast<double>(count)),
      lanes_(std::move(lanes)), lanes_of_(engines, {static_cast<std::uint32_t>(lanes_.size())}),
      times_((lanes_.size() + 1) * count), in_cell_(lanes_.size() + 1) {
  for (std::uint32_t number = 0; number < lanes_.size(); ++number)
    for (const std::uint16_t engine : lanes_[number]) lanes_of_.at(engine).push_back(number);
}

/// Calls `visit(column, time)`.
template <class Visit> void columns::for_each_overlap(time_window stretch, Visit visit) const {
  if (stretch.to <= window_.from || stretch.from >= std::min(stretch.to, window_.to)) return;
  auto from = static_cast<double>(std::max(stretch.from, window_.from) - window_.from);
  const auto to = static_cast<double>(std::min(stretch.to, window_.to) - window_.from);
  for (auto column = static_cast<std::size_t>(from / width_); from < to && column < count_;
       ++column) {
    const double end = std::min(static_cast<double>(column + 1) * width_, to);
    visit(column, end - from);
    from = end;
  }
}

void columns::add(const timeline::slice& ended, time_window clip) {
  if (ended.depth != 0) return;
  const auto doing = static_cast<std::size_t>(ended.doing);
  for_each_overlap({std::max(ended.from, clip.from), std::min(ended.to, clip.to)},
                   [&](std::size_t column, double time) {
                     for (const std::uint32_t number : lanes_of_[ended.engine])
                       times_[number * count_ + column][doing] += time;
                   });
}

void columns::add(time_window stretch, std::span<const index::cell> by_engine) {
  std::ranges::fill(in_cell_, times{});
  for (std::size_t engine = 0; engine < by_engine.size(); ++engine)
    by_engine[engine].for_each([&](timeline::activity doing, float share) {
      for (const std::uint32_t number : lanes_of_[engine])
        in_cell_[number][static_cast<std::size_t>(doing)] += static_cast<double>(share);
    });
  for_each_overlap(stretch, [&](std::size_t column, double time) {
    for (std::size_t number = 0; number < in_cell_.size(); ++number)
      for (std::size_t doing = 0; doing < timeline::activity_count; ++doing)
        times_[number * count_ + column][doing] += time * in_cell_[number][doing];
  });
}

std::vector<std::size_t> columns::activities() const {
  std::vector<std::size_t> found;
  for (std::size_t doing = 0; doing < timeline::activity_count; ++doing)
    if (std::ranges::any_of(of_all(), [doing](const times& each) { return each[doing] > 0; }))
      found.push_back(doing);
  return found;
}

void columns::write(json_writer& json) const {
  const std::vector<std::size_t> shown = activities();
  json("columns", count_)("activities", shown).key("shares").list([&] {
    std::string bytes(count_ * shown.size(), '\0');
    for (std::size_t number = 0; number < lanes_.size(); ++number) {
      const double scale = 255 / (width_ * static_cast<double>(lanes_[number].size()));
      auto byte = bytes.begin();
      for (const times& column : std::span(times_).subspan(number * count_, count_))
        for (const std::size_t doing : shown)
          *byte++ = static_cast<char>(std::lrint(std::min(column[doing] * scale, 255.0)));
      json.value(base64(bytes));
    }
  });
  json.key("hundredths").list(of_all(), [&](const times& column) {
    for (const std::size_t doing : shown) json.value(std::lrint(100 * column[doing] / width_));
  });
}

void columns::write_totals(json_writer& json) const {
  const std::vector<std::size_t> shown = activities();
  json.list(of_all(), [&](const times& column) {
    for (const std::size_t doing : shown) json.value(std::llrint(column[doing]));
  });
}

void write_bar(json_writer& json, const timeline::slice& each, std::uint64_t origin) {
  json.list([&] {
    json.value(each.from - origin).value(each.to - each.from).value(each.engine);
    json.value(unsigned{each.depth}).value(static_cast<unsigned>(each.doing));
    json.value(each.context).value(each.site);
    const bool has_reason = each.why.is_wait() || each.why.is_preemption();
    if (!has_reason && !each.by.is_known()) return;
    json.value(has_reason ? static_cast<unsigned>(each.source) << 16U |
                                static_cast<unsigned>(each.why.status) << 8U |
                                static_cast<unsigned>(each.why.detail)
                          : 0);
    if (!each.by.is_known()) return;
    json.value(each.by.engine).value(std::max(each.by.time, origin) - origin);
    json.value(each.by.context).value(each.by.hold);
  });
}

} // namespace tscope::viewer

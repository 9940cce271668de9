#include "ts-view/queries.hpp"
#include "viewer/page.hpp"
#include "viewer/run_facts.hpp"

namespace tscope::tools {
namespace {

using namespace eventlog;

/// So many can be read and drawn in about 40 ms.
constexpr std::uint64_t most_replayed = 400'000;

/// The stretches of the window that are drawn from their events, in order. Where those are too many
/// for all of it, it is the sparsest, whose cells would be wide and blurred.
std::vector<time_window> exact_parts(const index::log_index& known, const view_request& asked) {
  const time_window window = asked.window;
  const std::size_t first = known.snapshot_for(window.from);
  const std::size_t last = known.snapshot_for(window.to - 1);
  const auto& snapshots = known.has().snapshots;
  if (last - first < 2 || snapshots[last].events_before + known.events_in_interval(last) -
                                  snapshots[first].events_before <=
                              most_replayed)
    return {window};

  constexpr std::size_t most_parts = 3;
  const std::uint64_t length = window.to - window.from;
  const std::uint64_t wide = std::max(4 * length / (last - first), 50 * length / asked.columns);
  std::vector<time_window> parts;
  for (std::size_t snapshot = first; snapshot <= last; ++snapshot) {
    const time_window whole = known.interval(snapshot);
    const time_window part{std::max(whole.from, window.from), std::min(whole.to, window.to)};
    if (part.to - part.from >= wide) parts.push_back(part);
  }
  std::ranges::sort(parts, std::greater{}, [](time_window each) { return each.to - each.from; });
  parts.resize(std::min(parts.size(), most_parts));
  std::ranges::sort(parts, {}, &time_window::from);
  return parts;
}

class picture final : private timeline::slice_sink {
public:
  picture(const indexed_log& log, const view_request& asked)
      : log_(&log), window_(asked.window),
        column_width_(static_cast<double>(window_.to - window_.from) /
                      static_cast<double>(asked.columns)),
        columns_(window_, asked.columns, asked.lanes, log.facts().engines()),
        counters_(window_, asked.columns),
        next_text_at_(log.facts().engines() + 1, time_window::no_end) {
    for (const viewer::lane& each : asked.lanes)
      if (each.size() == 1) next_text_at_[each.front()] = window_.from;
    next_text_at_.back() = window_.from;

    const std::vector<time_window> exact = exact_parts(log.index(), asked);
    is_exact_ = exact.size() == 1 && exact[0].from == window_.from && exact[0].to == window_.to;
    if (!is_exact_) add_summaries(exact);
    for (const time_window& part : exact) {
      replayed_ = part;
      // A crashed program's last marker is at the log's very end.
      const std::uint64_t end = part.to + (part.to == log.window().to ? 1 : 0);
      log.replay(log.index().snapshot_for(part.from), end, *this, [this](const event& each) {
        if (is_exact_ && each.time >= window_.from) watch(each);
      });
    }
  }

  void write(json_writer& json) const {
    const std::uint64_t origin = log_->window().from;
    json("from", window_.from - origin)("to", window_.to - origin);
    json("resolution_ns", is_exact_ ? 0 : std::max(longest_cell_, pixels(1)));
    columns_.write(json);
    json.key("bars").list(bars_,
                          [&](const auto& each) { viewer::write_bar(json, each.second, origin); });
    viewer::write_legs(json.key("path"), legs(), origin);
    if (!is_exact_) return;
    counters_.write(json.key("counters"), origin, true);
    json.key("texts").objects(texts_, [&](const kept_text& each) {
      json("time", each.time - origin)("engine", each.engine)("text", each.text);
    });
    if (events_.size() > most_events) return;
    json.key("events").list(events_, [&](const event& each) {
      json.value(each.time - origin).value(each.engine).value(each.kind);
    });
  }

private:
  static constexpr std::size_t most_events = 400;

  struct kept_text {
    std::uint64_t time;
    std::uint16_t engine;
    std::string text;
  };

  [[nodiscard]] std::uint64_t pixels(double count) const {
    return static_cast<std::uint64_t>(count * column_width_);
  }

  [[nodiscard]] bool has_own_lane(std::uint16_t engine) const {
    return engine != no_engine && next_text_at_[engine] != time_window::no_end;
  }

  void add_summaries(std::span<const time_window> exact) {
    const index::log_index& known = log_->index();
    index::for_each_cell(known.file(), known.has().cells, log_->facts().engines(), window_,
                         pixels(2), [&](time_window stretch, std::span<const index::cell> cells) {
                           // A snapshot is at the end of a tick, but a coarser cell may reach over
                           // it.
                           for (const time_window& part : exact) {
                             if (part.to <= stretch.from || part.from >= stretch.to) continue;
                             columns_.add({stretch.from, part.from}, cells);
                             stretch.from = std::min(part.to, stretch.to);
                           }
                           columns_.add(stretch, cells);
                           const std::uint64_t to = std::min(stretch.to, window_.to);
                           longest_cell_ = std::max(
                               to - std::clamp(window_.from, std::min(stretch.from, to), to),
                               longest_cell_);
                         });
    index::for_each_long_bar(known.file(), known.has().long_bars, window_, pixels(4),
                             [this](const timeline::slice& each) { keep(each); });
  }

  void keep(const timeline::slice& each) {
    if (has_own_lane(each.engine)) bars_.try_emplace({each.engine, each.depth, each.from}, each);
  }

  void on_slice(const timeline::slice& ended) override {
    if (ended.to <= replayed_.from) return;
    columns_.add(ended, replayed_);
    const bool is_cut_short = ended.to == replayed_.to && ended.to != window_.to;
    if (is_cut_short && ended.to < log_->window().to) return;
    // Short scopes show as one for each column.
    const bool is_wide = ended.to - ended.from >= pixels(2);
    if (!is_wide && ended.depth == 0) return;
    std::uint64_t& next_short =
        next_short_scope_[std::size_t{ended.engine} * timeline::most_scope_lines + ended.depth];
    if (!is_wide && ended.to < next_short) return;
    next_short = ended.to + pixels(2);
    keep(ended);
  }

  void on_reading(const timeline::reading& taken) override { counters_.add(taken); }

  void watch(const event& each) {
    constexpr std::size_t most_texts = 3000;
    if (events_.size() <= most_events && has_own_lane(each.engine)) events_.push_back(each);
    if (!index::has_text(each) || each.kind == id_of("context_label") ||
        each.payload().starts_with(gap_marker))
      return;
    const bool is_marker = each.kind == id_of("marker") || each.engine == no_engine;
    std::uint64_t& next = is_marker ? next_text_at_.back() : next_text_at_[each.engine];
    if (each.time < next || texts_.size() == most_texts) return;
    next = each.time + pixels(4);
    texts_.push_back({each.time, is_marker ? no_engine : each.engine,
                      std::string(each.payload().substr(0, viewer::longest_text))});
  }

  /// With the one before the window and the one after. Of those that share a column, one stands in.
  [[nodiscard]] std::vector<leg> legs() const {
    const std::vector<leg>& all = log_->of_viewer().path;
    auto each = std::ranges::lower_bound(all, window_.from, {}, &leg::to);
    if (each != all.begin()) --each;
    std::vector<leg> shown;
    for (; each != all.end() && (shown.empty() || shown.back().from < window_.to); ++each) {
      if (!shown.empty() && each->to - shown.back().from < pixels(1)) {
        shown.back().to = each->to;
        shown.back().is_coarse = true;
      } else {
        shown.push_back(*each);
      }
    }
    return shown;
  }

  const indexed_log* log_;
  time_window window_;
  double column_width_;
  viewer::columns columns_;
  viewer::counter_series counters_;
  /// By engine, and last for markers. It has no end for an engine with no lane of its own.
  std::vector<std::uint64_t> next_text_at_;
  std::vector<std::uint64_t> next_short_scope_ =
      std::vector<std::uint64_t>(next_text_at_.size() * timeline::most_scope_lines + 1);
  bool is_exact_ = false;
  time_window replayed_;
  std::uint64_t longest_cell_ = 0;
  std::map<std::tuple<std::uint16_t, std::uint8_t, std::uint64_t>, timeline::slice> bars_;
  std::vector<kept_text> texts_;
  /// Without their payloads.
  std::vector<event> events_;
};

} // namespace

std::string picture_of(const indexed_log& log, const view_request& asked) {
  const picture drawn(log, asked);
  return viewer::as_json([&](json_writer& json) { json.object([&] { drawn.write(json); }); });
}

} // namespace tscope::tools

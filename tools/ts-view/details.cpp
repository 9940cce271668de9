#include "dump/plain_text.hpp"
#include "ts-view/queries.hpp"
#include "viewer/page.hpp"

#include <deque>

namespace tscope::tools {
namespace {

using namespace eventlog;

template <class Take> struct sink_for final : timeline::slice_sink {
  explicit sink_for(Take given) : take(std::move(given)) {}
  void on_slice(const timeline::slice& ended) override { take(ended); }

  Take take;
};

/// The end of the interval after that snapshot's.
std::uint64_t end_after_next(const index::log_index& known, std::size_t snapshot) {
  return known.interval(std::min(snapshot + 1, known.has().snapshots.size() - 1)).to;
}

timeline::activity_times times_until(const indexed_log& log, std::uint64_t time) {
  sink_for unheard([](const timeline::slice&) {});
  timeline::slicer bars(log.facts(), log.window().from, unheard);
  const std::size_t snapshot = log.index().snapshot_for(time);
  log.index().restore(bars, snapshot);
  log.read(log.index().events_in({log.index().interval(snapshot).from, time}),
           [&](const event& each) {
             bars.add(each);
             return true;
           });
  return bars.times_until(time);
}

} // namespace

std::string bar_at(const indexed_log& log, std::uint16_t engine, std::size_t depth,
                   std::uint64_t time) {
  const index::log_index& known = log.index();
  std::optional<timeline::slice> found;
  sink_for seeker([&](const timeline::slice& each) {
    if (each.engine == engine && each.depth == depth && each.from <= time && time < each.to)
      found = each;
  });
  const auto look_from = [&](std::size_t snapshot) {
    log.replay(snapshot, end_after_next(known, snapshot), seeker, [](const event&) {});
  };
  const std::size_t first = known.snapshot_for(time);
  look_from(first);
  if (found && found->to == end_after_next(known, first)) {
    const auto still_has_it = [&](std::size_t snapshot) {
      timeline::slicer bars(log.facts(), log.window().from, seeker);
      known.restore(bars, snapshot);
      const timeline::slice* open = bars.open_slice(engine, depth);
      return open != nullptr && open->from <= time;
    };
    std::size_t last_with_it = first;
    for (std::size_t step = std::bit_floor(known.has().snapshots.size()); step != 0; step /= 2)
      if (last_with_it + step < known.has().snapshots.size() && still_has_it(last_with_it + step))
        last_with_it += step;
    look_from(last_with_it);
  }
  if (!found) return "null";
  return viewer::as_json(
      [&](json_writer& json) { viewer::write_bar(json, *found, log.window().from); });
}

std::string events_near(const indexed_log& log, std::uint16_t engine, std::uint64_t time) {
  constexpr std::size_t on_each_side = 4;
  constexpr std::size_t longest_line = 1000;
  const index::log_index& known = log.index();
  const std::size_t snapshot = known.snapshot_for(time);
  const std::size_t first = snapshot - std::min<std::size_t>(snapshot, 1);
  const std::uint64_t start = known.interval(first).from;
  tracker state{dialect(log.declared())};
  std::string line;
  text_buffer out([&](std::string_view text) { line += text; });
  plain_text format(log.declared(), state, out);
  std::deque<std::pair<std::uint64_t, std::string>> lines;
  std::size_t later = 0;
  log.read(known.whole_part(first, end_after_next(known, snapshot)), [&](const event& each) {
    if (each.engine == engine && each.time >= start) {
      format.write(each);
      out.flush();
      line.resize(std::min(line.size() - 1, longest_line));
      lines.emplace_back(std::max(each.time, log.window().from), std::exchange(line, {}));
      if (each.time > time) ++later;
      if (lines.size() - later > on_each_side) lines.pop_front();
    }
    state.apply(each);
    return later < on_each_side;
  });
  return viewer::as_json([&](json_writer& json) {
    json.objects(lines, [&](const auto& each) {
      json("time", each.first - log.window().from)("text", each.second);
    });
  });
}

std::string budget_of(const indexed_log& log, time_window window) {
  timeline::activity_times times = times_until(log, window.to);
  std::ranges::transform(
      times, times_until(log, window.from), times.begin(),
      [](std::uint64_t all, std::uint64_t before) { return all - std::min(before, all); });
  return viewer::as_json([&](json_writer& json) { json.value(times); });
}

} // namespace tscope::tools

#include "timeline/cpu/thread_life.hpp"

namespace tscope::eventlog {
namespace {

/// The tracer and the thread itself may each report its end, in either order, and the tracer's
/// reading may be a tick behind.
bool is_another_thread(const thread_totals& before, const thread_totals& after,
                       std::span<const tenancy> tenancies) {
  constexpr double longer_than_between_readings = 2e9;
  const double since = after.time - before.time;
  const bool is_young = after.cpu < before.cpu && after.cpu + after.runnable <= since;
  const auto next = std::ranges::upper_bound(tenancies, before.time, {}, &tenancy::from);
  const bool has_begun_again = next != tenancies.end() && next->from <= after.time;
  return before.is_kept != 0 &&
         (has_begun_again || is_young || since > longer_than_between_readings);
}

struct cpu_split {
  double work;
  double spinning;
  double in_transfers;
};

/// For the time between two readings. A thread wanted a CPU for all the time that it shows as
/// running, and what it wanted beyond that was for spinning or for system calls.
cpu_split split(const thread_totals& kernel, const engine_totals& shown, const cpu_rules& rules) {
  // The rest of the time in the run queue follows wake-ups, and so is inside waits.
  const double preempted =
      rules.has_switches
          ? 0
          : kernel.runnable * ratio(kernel.preemptions, kernel.blocks + kernel.preemptions);
  const double wanted = kernel.cpu + preempted;
  const double beyond_runs = std::max(wanted - shown.running, 0.0);
  const double between_runs = kernel.time - shown.running - shown.preempted - shown.transferring -
                              shown.asleep - shown.paused;
  const double spun = rules.has_spinners ? std::clamp(between_runs, 0.0, beyond_runs) : 0;
  const double spinning = spun * ratio(kernel.cpu, wanted);
  const double work = kernel.cpu - spinning;
  return {rules.counts_all ? work : std::min(work, shown.running), spinning,
          rules.has_switches ? 0 : std::min(beyond_runs - spun, shown.transferring)};
}

} // namespace

std::vector<thread_life> lives_in(std::uint64_t id, const thread_book& book,
                                  const engine_history& engines) {
  const std::vector<tenancy> tenancies = engines.tenancies_of(id);
  std::vector<thread_life> lives;
  for (const thread_totals& each : book.totals.points) {
    if (lives.empty() || is_another_thread(lives.back().totals.points.back(), each, tenancies))
      lives.push_back({book.latest.process, id, book.latest.name, {}, {}});
    lives.back().totals.points.push_back(each);
  }
  for (thread_life& earlier : std::span(lives).first(lives.size() - 1))
    if (const auto known = book.ended.find(earlier.totals.points.back().time);
        known != book.ended.end()) {
      earlier.process = known->second.process;
      earlier.name = known->second.name;
    }
  auto life = lives.begin();
  for (const tenancy& each : tenancies) {
    while (life + 1 != lives.end() && life->totals.points.back().time < each.from) ++life;
    life->tenancies.push_back(each);
  }
  return lives;
}

/// Calls `visit(engine, from, to)` for each part of that time in which it was an engine.
template <class Visit>
void thread_life::for_each_tenancy(double from, double to, Visit visit) const {
  auto each = std::ranges::upper_bound(tenancies, from, {}, &tenancy::from);
  if (each != tenancies.begin()) --each;
  for (; each != tenancies.end() && each->from < to; ++each)
    if (each->to > from) visit(each->engine, std::max(from, each->from), std::min(to, each->to));
}

engine_totals thread_life::as_engine(const engine_history& engines, double from, double to) const {
  engine_totals sum;
  for_each_tenancy(from, to, [&](std::uint16_t engine, double start, double end) {
    sum = by_field(sum, engines.of(engine).between(start, end), std::plus{});
  });
  return sum;
}

void thread_life::complete(const curve<process_totals>& readings, const engine_history& engines,
                           const cpu_rules& rules) {
  std::vector<thread_totals>& points = totals.points;
  const double first_reading = readings.points.front().time;
  const double last_reading = readings.points.back().time;
  if (const thread_totals first = points.front(); first.time > first_reading) {
    double born = first.time - first.cpu - first.runnable;
    if (!tenancies.empty()) born = std::min(born, tenancies.front().from);
    points.insert(points.begin(), {.time = std::max(born, first_reading)});
  }
  // A thread that does not run gets no readings.
  if (thread_totals last = points.back(); last.is_kept == 0 && last.time < last_reading) {
    last.time = last_reading;
    points.push_back(last);
  }
  for (thread_totals& each : points) each.is_kept = 0;
  totals.thin(20 * engines.error());
  correct_readings(engines, rules.tick);
  extend_to_tenancies(engines, rules);
}

void thread_life::correct_readings(const engine_history& engines, double tick) {
  std::vector<thread_totals>& points = totals.points;
  for (std::size_t index = 1; index < points.size(); ++index) {
    const thread_totals& before = points[index - 1];
    thread_totals& each = points[index];
    const bool is_behind = each.is_behind != 0;
    each = by_field(each, before, [](double now, double then) { return std::max(now, then); });
    each.is_behind = 0;
    if (!is_behind) continue;
    // Within what the reading allows, the events know better.
    const double shown = before.cpu + as_engine(engines, before.time, each.time).running;
    const double next = index + 1 < points.size() ? points[index + 1].cpu : shown;
    each.cpu = std::max(each.cpu, std::min({shown, each.cpu + tick, next}));
  }
  // The kernel counts a wait for a CPU only once it has ended.
  for (std::size_t index = points.size() - 1; index > 1; --index) {
    const thread_totals& each = points[index];
    thread_totals& before = points[index - 1];
    const double off_cpu = std::max(each.time - before.time - (each.cpu - before.cpu), 0.0);
    before.runnable = std::max(before.runnable, each.runnable - off_cpu);
  }
}

/// A ring, an excerpt and the log of a killed program have events beyond the readings. There the
/// thread is taken to fare as it did between them, or if that is too short to tell, in all its
/// life.
void thread_life::extend_to_tenancies(const engine_history& engines, const cpu_rules& rules) {
  if (tenancies.empty()) return;
  std::vector<thread_totals>& points = totals.points;
  const double ran = as_engine(engines, points.front().time, points.back().time).running;
  const double used = points.back().cpu - (ran > rules.tick ? points.front().cpu : 0);
  const double wanted = ran > rules.tick ? ran : used + points.back().runnable;
  const double rate = rules.has_switches || wanted <= used ? 1 : used / wanted;

  if (thread_totals last = points.back(); tenancies.back().to > last.time) {
    const engine_totals shown = as_engine(engines, last.time, tenancies.back().to);
    last.time = tenancies.back().to;
    last.cpu += rate * shown.running;
    last.runnable += shown.preempted;
    points.push_back(last);
  }
  if (thread_totals first = points.front(); tenancies.front().from < first.time) {
    const engine_totals shown = as_engine(engines, tenancies.front().from, first.time);
    first.time = tenancies.front().from;
    first.cpu -= rate * shown.running;
    first.runnable -= shown.preempted;
    points.insert(points.begin(), first);
  }
}

void thread_life::place_work(const engine_history& engines, const cpu_rules& rules,
                             std::vector<std::vector<work_segment>>& segments) {
  std::vector<thread_totals>& points = totals.points;
  // Work inside one long call goes to the run that follows.
  double unplaced = 0;
  double in_transfers = 0;
  double transferring = 0;
  for (std::size_t index = 1; index < points.size(); ++index) {
    const thread_totals& before = points[index - 1];
    thread_totals& each = points[index];
    const engine_totals shown = as_engine(engines, before.time, each.time);
    const cpu_split parts = split(by_field(each, before, std::minus{}), shown, rules);
    each.spinning = before.spinning + parts.spinning;
    each.work_outside_engines = before.work_outside_engines + (shown.time == 0 ? parts.work : 0);
    if (shown.time == 0) continue;
    unplaced += parts.work;
    in_transfers += parts.in_transfers;
    transferring += shown.transferring;
    if (shown.running < 2) continue;

    for_each_tenancy(before.time, each.time, [&](std::uint16_t engine, double from, double to) {
      const double start = engines.of(engine).at(from).running;
      const double end = engines.of(engine).at(to).running;
      segments[engine].push_back({whole_number(start), whole_number(end),
                                  whole_number(unplaced * (end - start) / shown.running),
                                  whole_number(in_transfers), ratio(in_transfers, transferring)});
    });
    unplaced = in_transfers = transferring = 0;
  }
  points.back().work_outside_engines += unplaced;
}

} // namespace tscope::eventlog

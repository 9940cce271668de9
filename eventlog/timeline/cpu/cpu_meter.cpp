#include "timeline/cpu/cpu_meter.hpp"

#include "timeline/thresholds.hpp"

namespace tscope::eventlog {
namespace {

template <class Point> Point within(const curve<Point>& totals, time_window window) {
  return totals.between(static_cast<double>(window.from), static_cast<double>(window.to));
}

thread_figures figures_of(const thread_life& life, const thread_totals& used) {
  // A merged log keeps the ids of its processes apart in the upper half.
  return {.name = life.name,
          .pid = static_cast<std::uint32_t>(life.process),
          .tid = static_cast<std::uint32_t>(life.id),
          .id = life.id,
          .until = whole_number(life.totals.points.back().time),
          .count = 1,
          .cpu = whole_number(used.cpu),
          .in_kernel = whole_number(std::min(used.in_kernel, used.cpu)),
          .spinning = whole_number(used.spinning),
          .runnable = whole_number(used.runnable),
          .blocked = whole_number(used.time - used.cpu - used.runnable),
          .page_faults = whole_number(used.page_faults),
          .preemptions = whole_number(used.preemptions),
          .is_helper = life.is_helper};
}

std::uint64_t median_step(const std::vector<process_totals>& readings) {
  std::vector<double> steps;
  for (std::size_t index = 1; index < readings.size(); ++index)
    steps.push_back(readings[index].time - readings[index - 1].time);
  std::ranges::sort(steps);
  return steps.empty() ? 0 : whole_number(steps[steps.size() / 2]);
}

} // namespace

void thread_figures::include(const thread_figures& more) {
  count += more.count;
  cpu += more.cpu;
  in_kernel += more.in_kernel;
  spinning += more.spinning;
  runnable += more.runnable;
  blocked += more.blocked;
  page_faults += more.page_faults;
  preemptions += more.preemptions;
  critical += more.critical;
}

bool cpu_figures::is_crowded() const {
  return excess_demand >= threshold::more_than_start_up &&
         ratio(excess_demand, process) >= threshold::demand_of_a_crowd;
}

void cpu_meter::find_helpers() {
  const auto whole = [](const thread_life& life) { return within(life.totals, {}); };
  double all = 0;
  for (const thread_life& life : lives_) all += whole(life).cpu;
  for (thread_life& life : lives_) {
    const thread_totals used = whole(life);
    // A thread that starves at a lock has work to do.
    double at_locks = 0;
    for (const tenancy& each : life.tenancies) at_locks += each.waiting_for_locks;
    life.is_helper = used.cpu < threshold::cpu_of_a_helper * (used.time - used.runnable) &&
                     used.cpu < threshold::cpu_of_a_helper * all &&
                     at_locks <= threshold::most * used.time;
  }
}

bool cpu_meter::is_helper(std::uint64_t thread, std::uint64_t time) const {
  const auto life = std::ranges::lower_bound(
      lives_, std::pair(thread, static_cast<double>(time)), {},
      [](const thread_life& each) { return std::pair(each.id, each.totals.points.back().time); });
  return life != lives_.end() && life->id == thread && life->is_helper;
}

void cpu_meter::start(const log_facts& facts, time_window window) {
  window_ = window;
  book_.finish();
  book_.settle_cpus();
  book_.cpus.has_commands = facts.has_commands();
  engines_.finish(facts.end_time());
  rules_ = {.tick = book_.cpus.tick,
            .has_switches = book_.cpus.has_switches && book_.cpus.switches_lost == 0,
            .has_spinners = !book_.cpus.is_recorded || engines_.has_spinning_waits() ||
                            facts.has<"conjunction_begin">() || facts.has<"spark_create">() ||
                            facts.has<"search_steal">() || facts.has<"folded_outermost">(),
            .counts_all = book_.cpus.is_recorded && !facts.has<"engine_pause">()};

  std::vector<std::vector<work_segment>> segments(facts.engines());
  for (const auto& [id, thread] : std::exchange(book_.threads, {})) {
    const auto readings = book_.readings_for(thread.latest.process);
    if (book_.cpus.processes == 0 || readings == nullptr) continue;
    for (thread_life& life : lives_in(id, thread, engines_)) {
      life.complete(*readings, engines_, rules_);
      life.place_work(engines_, rules_, segments);
      lives_.push_back(std::move(life));
    }
  }
  if (!has_accounts()) {
    engines_ = {};
    return;
  }
  if (book_.cpus.is_recorded) find_helpers();
  clock_ = work_clock(std::move(segments));
  for (unsigned number = 0; number < facts.engines(); ++number) {
    const auto engine = static_cast<std::uint16_t>(number);
    work_before_.push_back(clock_.advance(engine, running_until(engine, window.from)));
  }
}

std::uint64_t cpu_meter::work_of(std::uint16_t engine) const {
  // A window may end in a folded stretch, which looks like a run until its end. The first pass has
  // seen that end.
  const std::uint64_t most =
      clock_.work_until(engine, running_until(engine, window_.to) + whole_number(engines_.error()));
  return std::min(clock_.worked(engine), most) - work_before_[engine];
}

std::uint64_t cpu_meter::work_between(std::uint64_t from, std::uint64_t to) const {
  std::uint64_t work = 0;
  for (std::size_t number = 0; number < work_before_.size(); ++number) {
    const auto engine = static_cast<std::uint16_t>(number);
    work += clock_.work_until(engine, running_until(engine, to)) -
            clock_.work_until(engine, running_until(engine, from));
  }
  for (const thread_life& life : lives_)
    work += whole_number(within(life.totals, {from, to}).work_outside_engines);
  return work;
}

cpu_figures cpu_meter::finish(std::uint64_t summed_work) const {
  cpu_figures figures;
  static_cast<cpu_facts&>(figures) = book_.cpus;
  figures.lacks_threads = book_.lacks_threads;
  add_threads(figures);
  add_processes(figures);
  add_demand(figures);
  // CPU time outside any run has been taken for spinning.
  const std::uint64_t unshown = std::min(summed_work, figures.traced.spinning);
  figures.traced.spinning -= unshown;
  figures.work_outside_engines += unshown;

  for (std::size_t number = 0; number < work_before_.size(); ++number) {
    const auto engine = static_cast<std::uint16_t>(number);
    figures.work_of_engines += work_of(engine);
    figures.paused =
        std::max(whole_number(within(engines_.of(engine), window_).paused), figures.paused);
    figures.shown_running +=
        running_until(engine, window_.to) - running_until(engine, window_.from);
  }
  if (!rules_.counts_all) return figures;
  // Threads that came and went between two readings show only in the process's total. Those that
  // were engines are counted already.
  const std::uint64_t known =
      std::max(figures.traced.cpu,
               figures.work_of_engines + figures.traced.spinning + figures.work_outside_engines);
  figures.work_outside_engines += figures.process - std::min(known, figures.process);
  return figures;
}

void cpu_meter::add_threads(cpu_figures& figures) const {
  for (const thread_life& life : lives_) {
    const thread_totals used = within(life.totals, window_);
    if (used.time <= 0) continue;
    figures.threads.push_back(figures_of(life, used));
    if (const auto bound = book_.bindings.find(life.id); bound != book_.bindings.end())
      figures.threads.back().binding = bound->second;
    if (!is_traced(life)) continue;
    figures.traced.include(figures.threads.back());
    figures.work_outside_engines += whole_number(used.work_outside_engines);
    if (life.tenancies.empty()) ++figures.threads_without_engine;
  }
  std::ranges::stable_sort(figures.threads, std::greater{}, &thread_figures::cpu);
}

void cpu_meter::add_processes(cpu_figures& figures) const {
  for (const auto& [id, readings] : book_.processes) {
    const process_totals used = within(readings, window_);
    figures.process += whole_number(used.cpu);
    figures.tracer += whole_number(used.tracer);
    figures.throttled = std::max(figures.throttled, whole_number(used.throttled));
    figures.stolen = std::max(figures.stolen, whole_number(used.stolen));
    figures.step = std::max(figures.step, median_step(readings.points));
    if (book_.processes.size() == 1 && used.time >= threshold::long_enough_for_idle_time &&
        readings.points.back().idle != 0)
      figures.other_programs = whole_number(figures.count * used.time - used.idle - used.stolen -
                                            used.cpu - used.tracer);
  }
}

void cpu_meter::add_demand(cpu_figures& figures) const {
  constexpr std::uint64_t slices = 64;
  const std::uint64_t width = std::max((window_.to - window_.from) / slices + 1, figures.step);
  double crowded_time = 0;
  double most = 0;
  for (std::uint64_t from = window_.from; window_.to - from >= 1;) {
    const time_window slice{from, from + std::min(width, window_.to - from)};
    from = slice.to;
    double wanted = 0;
    for (const thread_life& life : lives_) {
      const thread_totals used = within(life.totals, slice);
      wanted += used.cpu + used.runnable;
    }
    const auto length = static_cast<double>(slice.to - slice.from);
    const double excess = wanted - std::ceil(figures.usable) * length;
    if (excess <= 0) continue;
    figures.excess_demand += whole_number(excess);
    figures.threads_when_crowded += wanted;
    crowded_time += length;
    if (excess > most) figures.most_crowded = slice;
    most = std::max(excess, most);
  }
  figures.threads_when_crowded = ratio(figures.threads_when_crowded, crowded_time);
}

} // namespace tscope::eventlog

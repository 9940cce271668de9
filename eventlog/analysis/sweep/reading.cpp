#include "analysis/sweep/reading.hpp"

#include "analysis/forecast/parts.hpp"
#include "analysis/forecast/range.hpp"
#include "text/file_name.hpp"

namespace tscope::eventlog {
namespace {

estimate once(std::uint64_t time) {
  return estimate::once(static_cast<double>(time));
}

/// A count of samples varies by its square root.
estimate sampled(double interval, std::uint64_t count) {
  const double time = interval * static_cast<double>(count);
  return estimate::once(time) + estimate{0, interval * time};
}

std::map<code_part, estimate> parts_of(const run_figures& run) {
  std::map<code_part, estimate> parts;
  const auto add = [&](std::string_view kind, const std::string& name, estimate time) {
    if (time.value != 0) parts[{kind, name}] = parts[{kind, name}] + time;
  };
  const bool has_forks = !run.fork_sites().empty();
  for (const site& each : *run.sites) {
    if (has_forks) add("site", each.name.title, once(each.figures.own_work));
    add("scope", each.name.title, once(each.figures.own_in_scope));
  }
  samples_by_function samples;
  for (const named_thread& each : run.threads) add_samples(samples, each.samples);
  const double interval = ratio(run.work.value_or(0), count_of(samples));
  for (const auto& [name, own] : samples) add("function", name, sampled(interval, own));
  for (const auto& [code, own] : run.busy.spins.loops)
    add("function", code.function, sampled(static_cast<double>(run.busy.interval), own));
  return parts;
}

unsigned most_threads_on(std::uint64_t line, const use_figures& busy) {
  constexpr unsigned line_size = 64;
  unsigned stride = line_size;
  std::map<sampled_code, const line_access*> last_by_code;
  for (const auto& [access, count] : busy.accesses) {
    if (access.line != line || access.use == sample_use::read) continue;
    const line_access* other = std::exchange(last_by_code[access.by], &access);
    if (other != nullptr && other->thread != access.thread && other->offset != access.offset)
      stride = std::min(static_cast<unsigned>(std::abs(access.offset - other->offset)), stride);
  }
  return stride != line_size ? (line_size + stride - 1) / stride : ~0U;
}

contention_reading contention_at(const shared_data& data, const use_figures& busy) {
  std::map<std::uint64_t, std::uint64_t> by_line{{0, 0}};
  for (const auto& [access, count] : busy.accesses)
    if (data.lines.contains(access.line)) by_line[access.line] += count;
  const std::string code =
      data.writers.empty() ? data.function : commonest(data.writers).described();
  return {static_cast<double>(busy.time_of(data.samples)),
          (data.variables.empty() ? "a cache line" : commonest(data.variables)) + " in " + code,
          ratio(by_line[commonest(by_line)], data.samples),
          data.is_false() ? most_threads_on(commonest(by_line), busy) : ~0U};
}

contention_reading contention_in(const run_figures& run, double of_all) {
  contention_reading worst;
  if (of_all == 0) return worst;
  const auto offer = [&](contention_reading each) {
    if (each.time > worst.time) worst = std::move(each);
  };
  for (const shared_data& each : shared_data_in(run.busy)) offer(contention_at(each, run.busy));
  for (const auto& [call, lock] : run.busy.hidden_locks)
    if (!lock.callers.empty())
      offer({static_cast<double>(cost_of(lock, run).time),
             "the lock inside " + call + ", called from " + commonest(lock.callers).described()});
  for (const lock_figures& each : run.locks)
    offer({static_cast<double>(each.waited_briefly),
           "the lock" + (each.holds.empty() ? "" : at_site(*each.holds.front().place))});
  worst.at_one *= ratio(worst.time, of_all);
  worst.time = of_all;
  return worst;
}

void read_cpu_time(const run_figures& run, run_reading& reading) {
  for (const lock_figures& each : run.locks)
    reading.brief_waits += static_cast<double>(each.waited_briefly);
  if (!run.busy.spins.loops.empty())
    reading.spinning_in = commonest(run.busy.spins.loops).described();
  if (!run.kernel) return;
  const thread_figures& all = run.kernel->traced;
  reading.spinning = once(all.spinning);
  reading.in_kernel = static_cast<double>(all.in_kernel);
  reading.work_in_kernel = static_cast<double>(run.work_in_kernel());
  reading.faults_fill_kernel =
      threshold::cost_of_a_page_fault * ratio(all.page_faults, all.in_kernel) >
      threshold::a_good_part;
  reading.taken_by_others =
      static_cast<double>(run.kernel->other_programs.value_or(0) + run.kernel->stolen);
}

/// A sweep prices slowed work itself. Where a pool would grow, it is taken to.
void read_replay(const run_summary& run, run_reading& reading) {
  replayed_run replayed(run);
  forecast plain;
  plain.enough_cores = run.ahead->enough_cores;
  const expectation expected = range_finder(replayed, plain, {}).expect(reading.cores);
  const replayed_run::timing takes = replayed.with_pool_for(reading.cores, replayed.as_it_is());
  const double speedup = ratio(replayed.time_on(1), replayed.time_on(takes, reading.cores));
  reading.untraced = replayed.untraced() + run.steps.in_tracer;
  reading.replayed = {estimate::once(replayed.time_on(1)),
                      estimate::once(std::clamp(speedup, expected.low, expected.high)),
                      expected.low,
                      expected.high,
                      idle_time_on(replayed, takes, reading.cores),
                      expected.is_range() ? plain.doubts : std::vector<std::string>(),
                      run.ahead->best};
}

double sum_of(const lost_times& losses) {
  double sum = 0;
  for (const auto& [cause, time] : losses) sum += time;
  return sum;
}

} // namespace

run_reading reading_of(const run_summary& run, unsigned cores) {
  run_reading reading;
  reading.cores = cores;
  reading.as_cpus = run.as_cpus;
  reading.cpus = run.cores();
  reading.engines =
      run.kernel && run.kernel->is_recorded ? run.kernel->threads.size() : run.engines();
  reading.most_alive = run.contexts.alive.peak;
  reading.usable_engines = run.usable_engines();
  reading.command = run.command;
  reading.program = file_name_of(std::string_view(run.program).substr(0, run.program.find(' ')));
  reading.width = run.engines_in_words() + (run.cpus ? " and " + run.cores_in_words() : "");
  reading.elapsed = once(run.elapsed());
  if (run.work) reading.work = once(*run.work);
  if (run.span) reading.span = once(*run.span);
  read_cpu_time(run, reading);
  reading.has_samples = run.has_samples;
  reading.parts = parts_of(run);
  const slowed_work slowed(run);
  reading.contention = contention_in(run, slowed.contended);
  reading.outgrows_caches = run.outgrows_caches;
  reading.streaming = slowed.streaming;
  if (slowed.streaming != 0) reading.streaming_in = commonest(slowed.streams);
  if (run.ahead) read_replay(run, reading);
  reading.findings = run.ranked_findings;
  for (finding& each : reading.findings)
    if (each.place != nullptr) each.place = &reading.places->emplace_back(*each.place);
  return reading;
}

run_reading typical_of(std::span<const run_reading> runs) {
  const auto median = [&](auto figure_of) {
    std::vector<double> values;
    for (const run_reading& each : runs) values.push_back(figure_of(each));
    return estimate::from(std::move(values));
  };
  const auto count = static_cast<double>(runs.size());
  const estimate elapsed = median([](const run_reading& each) { return each.elapsed.value; });
  run_reading typical = std::ranges::min(runs, {}, [&](const run_reading& each) {
    return std::abs(each.elapsed.value - elapsed.value);
  });
  typical.elapsed = elapsed;
  typical.spinning = median([](const run_reading& each) { return each.spinning.value; });
  typical.streaming = median([](const run_reading& each) { return each.streaming; }).value;
  typical.parts.clear();
  for (const run_reading& each : runs) {
    if (typical.streaming_in.empty()) typical.streaming_in = each.streaming_in;
    for (const auto& [part, time] : each.parts)
      typical.parts[part] =
          typical.parts[part] + estimate{time.value / count, time.variance / count / count};
  }
  typical.work = median([](const run_reading& each) { return each.work->value; });
  typical.span = median([](const run_reading& each) { return each.span->value; });
  // All code is as much slower as the machine was.
  for (auto& [part, time] : typical.parts)
    time.variance += std::pow(typical.work->relative_error() * time.value, 2);
  replay_reading& replayed = *typical.replayed;
  replayed.on_one = median([](const run_reading& each) { return each.replayed->on_one.value; });
  replayed.speedup = median([](const run_reading& each) { return each.replayed->speedup.value; });
  replayed.low = median([](const run_reading& each) { return each.replayed->low; }).value;
  replayed.high = median([](const run_reading& each) { return each.replayed->high; }).value;
  replayed.idle.clear();
  for (const run_reading& each : runs)
    for (const auto& [cause, time] : each.replayed->idle) replayed.idle[cause] += time / count;
  return typical;
}

lost_times account_for(double lost, lost_times known, const run_reading& run) {
  double left = lost - sum_of(known);
  const auto explain = [&](const lost_times& causes, double most) {
    const double taken = std::clamp(left, 0.0, std::max(most, 0.0));
    const double whole = sum_of(causes);
    for (const auto& [cause, time] : causes) known[cause] += taken * ratio(time, whole);
    if (whole > 0) left -= taken;
  };
  // Where the program did not have these cores, it would have had to spin or sleep on them.
  const bool is_real = run.cpus >= run.cores;
  if (is_real) explain({{{loss_kind::spin, run.spinning_in}, 1}}, run.spinning.value);
  if (run.replayed)
    explain(run.replayed->idle, is_real ? sum_of(run.replayed->idle) - run.spinning.value : left);
  if (is_real) explain({{{loss_kind::other_programs, ""}, 1}}, run.taken_by_others);
  known[{loss_kind::unexplained, ""}] += left;
  std::erase_if(known, [](const auto& each) { return std::abs(each.second) < 1; });
  return known;
}

} // namespace tscope::eventlog

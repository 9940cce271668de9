#include "analysis/forecast/work_growth.hpp"

#include "analysis/forecast/slowed_work.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

namespace tscope::eventlog {
namespace {

double rise(std::uint64_t before, std::uint64_t after) {
  return static_cast<double>(after) - static_cast<double>(before);
}

std::uint64_t spinning_of(const run_figures& run) {
  return run.kernel ? run.kernel->traced.spinning : 0;
}

/// These count as work.
std::uint64_t brief_waits_of(const run_figures& run) {
  std::uint64_t time = 0;
  for (const lock_figures& each : run.locks) time += each.waited_briefly;
  return time;
}

struct measured_part {
  std::uint64_t time = 0;
  /// Of the sampling.
  double variance = 0;
};

using part_key = std::pair<std::string_view, std::string>;

std::map<part_key, measured_part> parts_of(const run_figures& run, bool with_functions) {
  std::map<part_key, measured_part> parts;
  const bool has_forks = !run.fork_sites().empty();
  for (const site& each : *run.sites) {
    if (has_forks) parts[{"site", each.name.title}].time += each.figures.own_work;
    parts[{"scope", each.name.title}].time += each.figures.own_in_scope;
  }
  if (!with_functions) return parts;
  samples_by_function samples;
  for (const named_thread& each : run.threads) add_samples(samples, each.samples);
  const double interval = ratio(*run.work, count_of(samples));
  for (const auto& [name, own] : samples)
    parts[{"function", name}] = {whole_number(interval * static_cast<double>(own)),
                                 interval * interval * static_cast<double>(own)};
  for (const auto& [code, own] : run.busy.spins.loops) {
    measured_part& part = parts[{"function", code.function}];
    part.time += run.busy.time_of(own);
    part.variance +=
        static_cast<double>(run.busy.interval) * static_cast<double>(run.busy.time_of(own));
  }
  return parts;
}

void list_parts(work_growth& growth) {
  constexpr std::size_t most_parts = 8;
  const bool with_functions = growth.fewer->has_samples && growth.more->has_samples;
  std::map<part_key, measured_part> before = parts_of(*growth.fewer, with_functions);
  for (const auto& [key, after] : parts_of(*growth.more, with_functions)) {
    const measured_part& earlier = before[key];
    const double more = rise(earlier.time, after.time);
    if (more > threshold::worth_naming * rise(growth.before, growth.after) &&
        more > std::sqrt(earlier.variance + after.variance))
      growth.parts.push_back({key.second, key.first, earlier.time, after.time});
  }
  std::ranges::stable_sort(growth.parts, std::greater{},
                           [](const grown_work& each) { return each.after - each.before; });
  growth.parts.resize(std::min(growth.parts.size(), most_parts));
}

/// Spinning may be in the kernel too, so it is left out, unless page faults explain that time.
double rise_in_kernel(const run_figures& fewer, const run_figures& more) {
  if (!fewer.kernel || !more.kernel) return 0;
  const thread_figures& all = more.kernel->traced;
  return threshold::cost_of_a_page_fault * ratio(all.page_faults, all.in_kernel) >
                 threshold::a_good_part
             ? rise(fewer.kernel->traced.in_kernel, all.in_kernel)
             : rise(fewer.work_in_kernel(), more.work_in_kernel());
}

/// Threads that share the bandwidth of memory are at worst no faster than one. Where they are
/// slower, cache lines go back and forth.
void suggest_cause(work_growth& growth) {
  const run_figures& fewer = *growth.fewer;
  const run_figures& more = *growth.more;
  double spinning = rise(spinning_of(fewer), spinning_of(more)) +
                    rise(brief_waits_of(fewer), brief_waits_of(more));
  const double whole = rise(growth.before, growth.after);
  spinning = std::min(spinning, whole);
  const double in_kernel = std::min(rise_in_kernel(fewer, more), whole - spinning);
  const double rest = whole - spinning - in_kernel;
  const double slowdown = growth.parts.empty()
                              ? ratio(growth.after, growth.before)
                              : ratio(growth.parts.front().after, growth.parts.front().before);
  const std::string of_spinning =
      brief_time(spinning) + " of the rise is spinning, in waits and for locks.";
  const auto say = [&](std::string_view cause, const std::string& text) {
    growth.suggests = cause;
    growth.text =
        text +
        (cause != "spinning" && spinning > threshold::a_good_part * whole ? " " + of_spinning : "");
  };
  if (spinning >= threshold::most * whole)
    say("spinning", of_spinning);
  else if (in_kernel >= rest)
    say("kernel", fmt::format("{} of the rise is in the kernel, whose own locks are contended by "
                              "page faults, mappings and system calls.",
                              brief_time(in_kernel)));
  else if (slowdown == 0 || more.usable_engines() == fewer.usable_engines())
    say("more_work", "The program seems to do more on more threads, or to lose its caches as they "
                     "take turns on a core.");
  else if (const double contended = slowed_work(more).contended;
           contended >= threshold::most * rest)
    say("false_sharing", fmt::format("The same code is {:.1f} times slower, and its samples show "
                                     "{} on cache lines that threads contend for.",
                                     slowdown, brief_time(contended)));
  else if (slowdown > ratio(more.usable_engines(), fewer.usable_engines()))
    say("false_sharing",
        fmt::format(
            "The same code is {:.1f} times slower, which more than cancels the added cores. "
            "That suggests false sharing, or other writes to shared cache lines.",
            slowdown));
  else
    say("memory_bandwidth",
        fmt::format("The same code is {:.2f} times slower. That suggests memory bandwidth or a "
                    "shared cache, or else mild false sharing or cores that share their hardware.",
                    slowdown));
}

} // namespace

std::optional<work_growth> growth_between(const run_figures& one, const run_figures& other) {
  using threshold::within_noise;
  const auto width_of = [](const run_figures& run) {
    return std::pair(run.usable_engines(), run.engines());
  };
  if (!one.work || !other.work || width_of(one) == width_of(other)) return std::nullopt;
  const bool is_one_fewer = width_of(one) < width_of(other);
  work_growth growth{is_one_fewer ? &one : &other, is_one_fewer ? &other : &one};
  growth.before = *growth.fewer->work + spinning_of(*growth.fewer);
  growth.after = *growth.more->work + spinning_of(*growth.more);
  if (ratio(growth.after, growth.before) < within_noise) {
    growth.text = "It hardly grows, as the forecast assumes.";
    return growth;
  }
  list_parts(growth);
  suggest_cause(growth);
  return growth;
}

} // namespace tscope::eventlog

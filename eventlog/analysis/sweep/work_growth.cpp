#include "analysis/sweep/work_growth.hpp"

#include "text/units.hpp"

#include <fmt/format.h>

namespace tscope::eventlog {
namespace {

/// Threads that share the bandwidth of memory are at worst no faster than one. Where they are
/// slower, cache lines go back and forth.
void suggest_cause(work_growth& growth) {
  const run_reading& fewer = *growth.fewer;
  const run_reading& more = *growth.more;
  const double whole = (more.cpu_time() - fewer.cpu_time()).value;
  const double spinning = std::min(
      (more.spinning - fewer.spinning).value + more.brief_waits - fewer.brief_waits, whole);
  // Spinning may be in the kernel too, so it is left out, unless page faults explain that time.
  const double in_kernel =
      std::min(more.faults_fill_kernel ? more.in_kernel - fewer.in_kernel
                                       : more.work_in_kernel - fewer.work_in_kernel,
               whole - spinning);
  const double rest = whole - spinning - in_kernel;
  const double slowdown =
      growth.parts.empty()
          ? ratio(more.cpu_time().value, fewer.cpu_time().value)
          : ratio(growth.parts.front().after.value, growth.parts.front().before.value);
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
  else if (slowdown == 0 || more.usable_engines == fewer.usable_engines)
    say("more_work", "The program seems to do more on more threads, or to lose its caches as they "
                     "take turns on a core.");
  else if (more.contention.time >= threshold::most * rest)
    say("false_sharing", fmt::format("The same code is {:.1f} times slower, and its samples show "
                                     "{} on cache lines that threads contend for.",
                                     slowdown, brief_time(more.contention.time)));
  else if (slowdown > ratio(more.usable_engines, fewer.usable_engines))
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

std::optional<work_growth> growth_between(const run_reading& one, const run_reading& other) {
  const auto width_of = [](const run_reading& run) {
    return std::pair(run.usable_engines, run.engines);
  };
  if (!one.work || !other.work || width_of(one) == width_of(other)) return std::nullopt;
  const bool is_one_fewer = width_of(one) < width_of(other);
  work_growth growth{is_one_fewer ? &one : &other, is_one_fewer ? &other : &one};
  if ((growth.more->cpu_time() - growth.fewer->cpu_time()).beyond_noise() <= 0) {
    growth.text = "It hardly grows, as the forecast assumes.";
    return growth;
  }
  growth.parts = changed_parts(*growth.fewer, *growth.more);
  std::erase_if(growth.parts, [](const change& each) { return each.rise().value < 0; });
  suggest_cause(growth);
  return growth;
}

} // namespace tscope::eventlog

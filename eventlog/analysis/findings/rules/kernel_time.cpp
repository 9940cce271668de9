#include "analysis/findings/finding.hpp"
#include "analysis/forecast/slowed_work.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

#include <rule_list.hpp>

namespace tscope::eventlog {
namespace {

struct kernel_cause {
  std::string text;
  std::string remedy;
  /// Threads of one process slow each other down in it.
  bool is_of_memory = false;
};

kernel_cause for_faults(std::uint64_t faults) {
  return {"with " + with_commas(faults) + " page faults",
          "Reuse memory instead of mapping it afresh, or use huge pages.", true};
}

kernel_cause cause_by_samples(const use_figures& busy, std::uint64_t faults) {
  const std::uint64_t in_faults = busy.in_kernel_for(sample_use::none);
  const std::uint64_t mapping = busy.in_kernel_for(sample_use::mapping);
  const std::uint64_t futexes = busy.in_kernel_for(sample_use::futex);
  const std::uint64_t others = busy.in_kernel_for(sample_use::system_call);
  if (in_faults + mapping >= std::max(futexes, others)) {
    kernel_cause cause = for_faults(faults);
    if (ratio(mapping, in_faults + mapping) >= threshold::a_good_part)
      cause.text = "mapping and unmapping memory, " + cause.text;
    return cause;
  }
  if (futexes > others)
    return {"waking threads and putting them to sleep",
            "Hand work over in larger pieces, or take locks less often."};
  return {"mostly in system calls", "Make fewer and larger calls."};
}

kernel_cause cause_by_counts(std::uint64_t time, std::uint64_t faults) {
  if (faults * threshold::most_for_a_page_fault >= time) return for_faults(faults);
  if (faults * threshold::most_for_a_huge_page >= time)
    return {"in system calls or in faults of huge pages", "The log cannot tell which."};
  return {"mostly in system calls", "Make fewer and larger calls, and wake threads less often."};
}

void find_kernel_time(findings& found) {
  using threshold::most_for_a_page_fault;
  const run_figures& run = found.run();
  if (!run.kernel || !run.work) return;
  const std::uint64_t all_faults = run.kernel->traced.page_faults;
  const std::uint64_t faults = all_faults - std::min(run.page_faults_of_tracer, all_faults);
  const std::uint64_t in_kernel =
      run.work_in_kernel() -
      std::min((all_faults - faults) * most_for_a_page_fault, run.work_in_kernel());
  const std::uint64_t unblamed = in_kernel - std::min(found.explained().work_in_kernel, in_kernel);
  if (unblamed < threshold::enough_ticks ||
      run.share_of_work(unblamed) < threshold::work_in_the_kernel)
    return;

  samples_by_function entries;
  for (const auto& [use, samples] : run.busy.in_kernel) add_samples(entries, samples);
  const bool has_samples =
      run.has_inspected_samples && count_of(entries) >= threshold::fewest_samples;
  // Threads that wait for a lock or take turns are in the kernel for that reason.
  if (has_samples && found.has("lock") &&
      ratio(run.busy.in_kernel_for(sample_use::futex), count_of(entries)) >= threshold::most)
    return;
  const auto [cause, remedy, is_of_memory] =
      has_samples ? cause_by_samples(run.busy, faults) : cause_by_counts(in_kernel, faults);
  std::string callers = named_functions(" It is entered from", entries);
  if (const std::size_t threads = threads_sharing_kernel(run);
      is_of_memory && threads > 1 && run.cores() > 1)
    callers += fmt::format(
        " {} threads do that in one address space, where they slow each other down.", threads);
  found.add(
      // The rest is at stake in their taking turns.
      static_cast<double>(unblamed) /
          (found.has("turns") ? found.cores() : std::max(ratio(*run.work, run.elapsed()), 1.0)),
      {.kind = "kernel",
       .text =
           fmt::format("{}{} of the work ({}) is in the kernel, {}.{}",
                       run.kernel->traced.spinning != 0 ? "At least " : "", brief_time(in_kernel),
                       percentage(ratio(in_kernel, *run.work)), cause, callers),
       .remedy = remedy +
                 (!entries.empty() ? "" : " ts-record --sample names the functions that cause it."),
       .explains = {.work_in_kernel = unblamed}});
}

} // namespace

const rule rules::kernel_time{generality::bottleneck, find_kernel_time};

} // namespace tscope::eventlog

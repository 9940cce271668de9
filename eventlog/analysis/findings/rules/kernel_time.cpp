#include "analysis/findings/finding.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

#include <rule_list.hpp>

namespace tscope::eventlog {
namespace {

/// And its remedy.
std::pair<std::string, std::string> cause_of_kernel_time(std::uint64_t time, std::uint64_t faults) {
  if (faults * threshold::most_for_a_page_fault >= time)
    return {"with " + with_commas(faults) + " page faults",
            "Reuse memory instead of mapping it afresh, or use huge pages."};
  if (faults * threshold::most_for_a_huge_page >= time)
    return {"in system calls or in faults of huge pages",
            "The log cannot tell which. ts-prof shows where the kernel is entered."};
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

  const auto [cause, remedy] = cause_of_kernel_time(in_kernel, faults);
  const std::string callers = named_functions(" It is entered from", run.kernel_samples);
  found.add(static_cast<double>(unblamed) / std::max(ratio(*run.work, run.elapsed()), 1.0),
            {.kind = "kernel",
             .text = fmt::format("{}{} of the work ({}) is in the kernel, {}.{}",
                                 run.kernel->traced.spinning != 0 ? "At least " : "",
                                 brief_time(in_kernel), percentage(ratio(in_kernel, *run.work)),
                                 cause, callers),
             .remedy = remedy + (run.wants_samples
                                     ? ""
                                     : " ts-record --sample names the functions that cause it."),
             .explains = {.work_in_kernel = unblamed}});
}

} // namespace

const rule rules::kernel_time{generality::pattern, find_kernel_time};

} // namespace tscope::eventlog

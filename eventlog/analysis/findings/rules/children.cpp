// The work is in child processes, and the log is only that of their parent.
#include "analysis/findings/finding.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

#include <rule_list.hpp>

namespace tscope::eventlog {
namespace {

void find_work_of_children(findings& found) {
  const run_figures& run = found.run();
  if (!run.has_work_in_children()) return;
  const std::uint64_t of_children = run.kernel->of_children;
  found.add(static_cast<double>(run.elapsed()),
            {.kind = "children",
             .text = fmt::format(
                 "Child processes did {} of the work ({}), and this log has only their parent.",
                 percentage(ratio(of_children, of_children + run.kernel->process)),
                 brief_time(of_children)),
             .remedy = "Record them all in one log:",
             .command = "ts-record -- " + run.command,
             .explains = {.everything = true}});
}

} // namespace

const rule rules::children{generality::mechanism, find_work_of_children};

} // namespace tscope::eventlog

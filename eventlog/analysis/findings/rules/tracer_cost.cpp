#include "analysis/findings/finding.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

#include <rule_list.hpp>

namespace tscope::eventlog {
namespace {

void find_tracer_cost(findings& found) {
  const run_figures& run = found.run();
  const std::uint64_t waited = run.budget[engine_state::tracer];
  const bool waits = found.add(
      ratio(waited, found.engines()),
      {.kind = "tracer",
       .example = run.use.longest_tracer_wait.window,
       .text = fmt::format(
           "Engines spend {} in all with full buffers, while the tracer writes the log.",
           brief_time(waited)),
       .remedy =
           "Leave the tracer a core, raise TSCOPE_BUFFER, or record less with TSCOPE_GRAIN or "
           "TSCOPE_EVENTS."});
  if (waits || !run.its_dialect->has_known_event_cost()) return;

  const site& busiest = *std::ranges::max_element(
      *run.sites, {}, [](const site& each) { return each.figures.scopes.duration.count; });
  const bool is_to_blame =
      ratio(2 * busiest.figures.scopes.duration.count, run.user_events) > threshold::most;
  const double cost = static_cast<double>(run.user_events) * threshold::cost_of_an_event;
  found.add(
      cost / found.engines(),
      {.kind = "tracer",
       .place = is_to_blame ? &busiest : nullptr,
       .text = fmt::format("Tracing {} events of scopes and messages{} costs about {}.",
                           with_commas(run.user_events),
                           is_to_blame ? ", mostly for " + busiest.name.described() + "," : "",
                           brief_time(cost)),
       .remedy = "Move them out of the innermost loop, or leave them out with TSCOPE_EVENTS."});
}

} // namespace

const rule rules::tracer_cost{generality::mechanism, find_tracer_cost};

} // namespace tscope::eventlog

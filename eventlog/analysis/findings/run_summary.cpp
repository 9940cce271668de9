#include "analysis/findings/run_summary.hpp"

#include "analysis/findings/children.hpp"
#include "analysis/findings/collections.hpp"
#include "analysis/findings/crowded_cpus.hpp"
#include "analysis/findings/future_chain.hpp"
#include "analysis/findings/input_output.hpp"
#include "analysis/findings/kernel_time.hpp"
#include "analysis/findings/lock_contention.hpp"
#include "analysis/findings/lone_commands.hpp"
#include "analysis/findings/poor_split.hpp"
#include "analysis/findings/serial_code.hpp"
#include "analysis/findings/slow_rank.hpp"
#include "analysis/findings/slow_stage.hpp"
#include "analysis/findings/small_tasks.hpp"
#include "analysis/findings/taking_turns.hpp"
#include "analysis/findings/tracer_cost.hpp"
#include "analysis/findings/verdict.hpp"
#include "analysis/findings/wasted_sparks.hpp"

namespace tscope::eventlog {

/// A rule may ask what those before it have found.
static void apply_rules(findings& found, const std::optional<forecast>& ahead) {
  const bool has_work = found.run().work.has_value();
  if (find_work_of_children(found)) return;
  find_slow_rank(found);
  find_lock_contention(found);
  find_taking_turns(found);
  find_slow_stage(found);
  if (has_work) find_kernel_time(found);
  find_wasted_sparks(found);
  find_serial_code(found);
  find_lone_commands(found);
  find_future_chain(found);
  find_small_tasks(found);
  if (ahead) find_poor_splits(found, *ahead);
  find_collections(found);
  find_gc_sync(found);
  find_tracer_cost(found);
  if (has_work) {
    find_crowded_cpus(found);
    find_input_output(found);
  }
}

run_summary::run_summary(run_figures figures, forecast_request request)
    : run_figures(std::move(figures)), ahead(forecast_of(*this, request)),
      what_ifs(std::move(request.what_ifs)) {
  findings found(*this);
  apply_rules(found, ahead);
  ranked_findings = std::move(found).ranked();
  verdict = verdict_on(*this, !ranked_findings.empty());
}

} // namespace tscope::eventlog

// GHC's sparks are only hints, and there are four ways for one to come to nothing.
#include "analysis/findings/finding.hpp"
#include "analysis/findings/verdict.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

#include <rule_list.hpp>

namespace tscope::eventlog {
namespace {

struct spark_waste {
  std::string_view kind;
  std::uint64_t spark_counts::* count;
  std::string_view fate;
  std::string_view remedy;
};

constexpr auto spark_wastes = std::to_array<spark_waste>({
    {"sparks_fizzle", &spark_counts::taken_back,
     "fizzle: the program evaluates them itself before an idle engine can",
     "Do other work before you use a sparked value, as in a `par` (b `pseq` a + b), and spark "
     "only large pieces."},
    {"sparks_overflow", &spark_counts::overflowed,
     "overflow: the pool is full, so they are dropped",
     "Make fewer and larger sparks, with a depth limit or parListChunk, or make them as they are "
     "used, with parBuffer."},
    {"sparks_dud", &spark_counts::dud, "are duds: their value is already there when they are made",
     "Spark an expression that is still unevaluated. Look for a bang, a seq or a strict field that "
     "forces it first."},
    {"sparks_collected", &spark_counts::collected,
     "are garbage collected: nothing else refers to them by the time an engine is free",
     "Use the very value that you spark, as a strategy's result, and not a copy. If the program "
     "does, its sparks are too small to outlive a collection: make fewer and larger ones."},
});

/// Their time at stake is the cores' idle time while they were made, and what making them costs.
void find_wasted_sparks(findings& found) {
  const run_figures& run = found.run();
  const spark_counts& sparks = run.sparks;
  const std::uint64_t all = sparks.attempted();
  std::uint64_t wasted = 0;
  for (const spark_waste& each : spark_wastes) wasted += sparks.*each.count;
  if (!run.its_dialect->has_speculative_sparks() || all < threshold::fewest_sparks ||
      wasted <= sparks.converted)
    return;

  double at_stake =
      threshold::cost_of_a_wasted_spark * static_cast<double>(wasted) / found.engines();
  for (const serial_stretch& each : run.serial)
    at_stake += static_cast<double>(each.while_sparking) * (1 - 1 / found.cores());
  const spark_waste& main = *std::ranges::max_element(
      spark_wastes, {}, [&](const spark_waste& each) { return sparks.*each.count; });
  // Most programs that scale well waste most of their sparks too.
  const double least_share = keeps_busy(run, run.cores()) ? 2 * threshold::negligible : 0;
  found.add(at_stake,
            {.kind = main.kind,
             .text = fmt::format("Of {} sparks, {} {} converted and {} {}.", with_commas(all),
                                 sparks.converted == 0 ? "none" : with_commas(sparks.converted),
                                 sparks.converted <= 1 ? "is" : "are",
                                 with_commas(sparks.*main.count), main.fate),
             .remedy = run.engines() == 1
                           ? "There is no other engine to take them. Run with +RTS -N."
                           : std::string(main.remedy),
             .explains = {.sparks = true}},
            least_share);
}

} // namespace

const rule rules::wasted_sparks{generality::mechanism, find_wasted_sparks};

} // namespace tscope::eventlog

#include "analysis/findings/finding.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

#include <rule_list.hpp>

namespace tscope::eventlog {
namespace {

/// A path through many tasks of one site is a chain too, if each has made the next.
std::uint64_t chain_through(const site& place) {
  constexpr std::uint64_t many = 8;
  const site_figures& its = place.figures;
  const bool is_relay = place.index != 0 && place.is_of_tasks() &&
                        its.conjuncts.size.count > many &&
                        its.critical > many * its.conjuncts.size.most;
  return is_relay ? std::max(its.critical, its.handed_on) : its.handed_on;
}

void find_future_chain(findings& found) {
  const run_figures& run = found.run();
  const site& worst = *std::ranges::max_element(*run.sites, {}, chain_through);
  const site_figures& serial_part = run.sites->front().figures;
  const std::uint64_t span =
      run.span.value_or(0) - std::min(serial_part.critical, run.span.value_or(0));
  const double parallelism = ratio(run.work.value_or(0) - serial_part.own_work, span);
  const double enough = threshold::enough_slack * found.cores();
  if (span == 0 || ratio(chain_through(worst), span) < threshold::span_of_a_chain ||
      parallelism >= enough)
    return;

  const bool is_future = worst.figures.futures.count != 0;
  found.add(
      static_cast<double>(std::min(chain_through(worst), span)) * (1 - parallelism / enough),
      {.kind = "future_chain",
       .place = &worst,
       .example = is_future ? worst.figures.futures.longest_wait.window
                            : worst.figures.conjuncts.longest.window,
       .text = fmt::format("A chain of {} {} holds parallelism to {:.1f}: work that waits its turn "
                           "makes up {} of the critical path.",
                           is_future ? "futures through" : "dependences between the tasks at",
                           worst.name.described(), parallelism, brief_time(span)),
       .remedy = is_future ? "Set each future as early as you can, and read it as late."
                           : "Move what needs no order out of those tasks."});
}

} // namespace

const rule rules::future_chain{generality::mechanism, find_future_chain};

} // namespace tscope::eventlog

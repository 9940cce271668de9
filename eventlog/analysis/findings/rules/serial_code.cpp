#include "analysis/findings/finding.hpp"
#include "analysis/findings/forks.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

#include <rule_list.hpp>

namespace tscope::eventlog {
namespace {

/// Such time between small conjunctions is what it takes to start and end them.
bool is_overhead(const serial_stretch& stretch) {
  return stretch.is == serial_stretch::relation::before && has_small_conjuncts(*stretch.near) &&
         ratio(stretch.time, stretch.near->count()) < threshold::small_task;
}

const char* remedy_for(const serial_stretch& stretch, bool is_in_team) {
  if (!is_in_team) return "Make it parallel or shorter, or overlap it with other work.";
  if (stretch.is_in_section)
    return "Shorten the single or master section, or share its work among the team.";
  return "Share its work among the team. The log does not show why one thread has it all; if it is "
         "a static loop, try schedule(dynamic).";
}

std::string relation_of(const serial_stretch& stretch) {
  using enum serial_stretch::relation;
  if (stretch.near == nullptr || stretch.is == none) return "";
  if (stretch.is == inside) return " in the scope ";
  if (stretch.is == team) return " on one thread of the region at ";
  return fmt::format(" {} the {} at ", stretch.is == before ? "before" : "after",
                     stretch.near->is_of_team ? "region" : "conjunction");
}

void find_serial_code(findings& found) {
  // With one engine and no dependences, nothing tells serial code from any other.
  if (!found.run().span && found.run().engines() <= 1) return;
  const double shareable = 1 - 1 / found.cores();
  for (const serial_stretch& stretch : found.run().serial) {
    if (is_overhead(stretch) || found.run().goes_by_command(stretch)) continue;
    std::uint64_t unblamed = 0;
    for (const auto& [thread, time] : stretch.time_by_thread)
      if (!found.is_blamed(thread) && !found.run().is_one_of_ranks(thread)) unblamed += time;
    const std::uint64_t for_sparks = found.explained().sparks ? stretch.while_sparking : 0;
    unblamed -= std::min(for_sparks, unblamed);
    const bool is_in_team = stretch.is == serial_stretch::relation::team && stretch.near != nullptr;
    found.add(static_cast<double>(unblamed) * found.unblamed_share() * shareable,
              {.kind = "serial",
               .place = stretch.near,
               .example = stretch.longest.window,
               .text = fmt::format("Serial code{}{} runs alone for {}.{}{}", relation_of(stretch),
                                   stretch.near != nullptr ? stretch.near->name.described() : "",
                                   found.of_run(stretch.time - std::min(for_sparks, stretch.time)),
                                   is_in_team ? waiting_at(*stretch.near, stretch.barrier) : "",
                                   named_functions(" Its samples are in", stretch.samples)),
               .remedy = remedy_for(stretch, is_in_team)},
              threshold::worth_a_finding * shareable);
  }
}

} // namespace

const rule rules::serial_code{generality::remainder, find_serial_code};

} // namespace tscope::eventlog

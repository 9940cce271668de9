#include "analysis/findings/finding.hpp"

#include "text/units.hpp"

#include <fmt/core.h>

namespace tscope::eventlog {

findings::findings(const run_figures& run)
    : run_(&run), engines_(run.usable_engines()), duration_(static_cast<double>(run.elapsed())) {
  if (run.engines() <= 2)
    duration_ -=
        std::min(ratio(run.budget[engine_state::absent], run.engines()), ratio(run.elapsed(), 2));
  if (run.engines() == 1 && run.span)
    duration_ -= static_cast<double>(*run.work - std::clamp(*run.span, *run.work / 2, *run.work));
}

std::string findings::of_run(std::uint64_t time) const {
  return fmt::format("{} ({} of the run)", brief_time(time),
                     percentage(ratio(time, run_->elapsed())));
}

double findings::share_of_idle_cores(std::uint64_t waited) const {
  const double idle =
      static_cast<double>(run_->elapsed()) - ratio(run_->work.value_or(0), engines_);
  return std::min(ratio(waited, engines_), idle);
}

std::string named_functions(std::string_view lead, const samples_by_function& samples) {
  constexpr std::size_t most_named = 3;
  std::vector<std::pair<std::string, std::uint64_t>> functions(samples.begin(), samples.end());
  std::ranges::stable_sort(functions, std::greater{}, [](const auto& each) { return each.second; });
  std::uint64_t total = 0;
  for (const auto& each : functions) total += each.second;
  std::string text;
  for (const auto& [name, count] :
       std::span(functions).first(std::min(functions.size(), most_named)))
    text += fmt::format("{} {} ({:.0f}%)", text.empty() ? lead : ",", name.substr(0, 80),
                        100 * ratio(count, total));
  return text.empty() ? text : text + ".";
}

bool findings::add(double at_stake, finding found, double share) {
  if (at_stake <= 0 || at_stake < share * duration_) return false;
  found.at_stake = static_cast<std::uint64_t>(at_stake);
  if (found.example.to == 0) found.example = run_->window;
  found_.push_back(std::move(found));
  return true;
}

bool findings::has(std::string_view kind) const {
  return std::ranges::find(found_, kind, &finding::kind) != found_.end();
}

std::vector<finding> findings::ranked() && {
  std::ranges::stable_sort(found_, std::greater{}, &finding::at_stake);
  return std::move(found_);
}

} // namespace tscope::eventlog

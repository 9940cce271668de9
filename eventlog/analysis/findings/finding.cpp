#include "analysis/findings/finding.hpp"

#include "text/units.hpp"

#include <fmt/format.h>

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

std::vector<std::pair<std::string, std::uint64_t>>
ranked_functions(const samples_by_function& samples, std::size_t most) {
  std::vector<std::pair<std::string, std::uint64_t>> functions(samples.begin(), samples.end());
  std::ranges::stable_sort(functions, std::greater{}, [](const auto& each) { return each.second; });
  functions.resize(std::min(functions.size(), most));
  return functions;
}

std::string top_functions(const samples_by_function& samples, std::size_t most,
                          std::size_t longest_name) {
  std::uint64_t total = 0;
  for (const auto& each : samples) total += each.second;
  std::string text;
  for (const auto& [name, count] : ranked_functions(samples, most))
    if (text.empty() || 50 * count >= total)
      text += fmt::format("{}{} ({:.0f}%)", text.empty() ? "" : ", ", name.substr(0, longest_name),
                          100 * ratio(count, total));
  return text;
}

std::string named_functions(std::string_view lead, const samples_by_function& samples) {
  return samples.empty() ? "" : fmt::format("{} {}.", lead, top_functions(samples, 3, 80));
}

bool findings::add(double at_stake, finding found, double share) {
  if (at_stake <= 0 || at_stake < share * duration_) return false;
  found.at_stake = whole_number(at_stake);
  if (found.example.to == 0) found.example = run_->window;
  found_.push_back(std::move(found));
  return true;
}

bool findings::has(std::string_view kind) const {
  return std::ranges::find(found_, kind, &finding::kind) != found_.end();
}

std::vector<finding> findings::ranked() && {
  std::ranges::stable_sort(found_, std::greater{}, &finding::at_stake);
  std::uint64_t left = run_->elapsed();
  std::vector<finding> kept;
  for (finding& each : found_) {
    if (2 * left < each.at_stake) continue;
    each.at_stake = std::min(each.at_stake, left);
    left -= each.at_stake;
    kept.push_back(std::move(each));
  }
  return kept;
}

} // namespace tscope::eventlog

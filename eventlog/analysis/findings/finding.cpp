#include "analysis/findings/finding.hpp"

#include "text/units.hpp"

#include <fmt/format.h>

namespace tscope::eventlog {

findings::findings(const run_figures& run, const std::optional<forecast>& ahead,
                   std::span<const finding> particular)
    : run_(&run), ahead_(ahead ? &*ahead : nullptr), particular_(particular),
      engines_(run.usable_engines()), duration_(static_cast<double>(run.elapsed())) {
  for (const finding& each : particular) {
    explained_.threads.insert(each.explains.threads.begin(), each.explains.threads.end());
    explained_.work += each.explains.work;
    explained_.work_in_kernel += each.explains.work_in_kernel;
    explained_.sparks = explained_.sparks || each.explains.sparks;
  }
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

double findings::idle_time() const {
  const std::uint64_t taken = run_->kernel ? run_->kernel->other_programs.value_or(0) : 0;
  return std::min(time_beyond_work(),
                  (run_->capacity() - static_cast<double>(run_->work.value_or(0) + taken)) /
                      engines_);
}

double findings::time_beyond_work() const {
  return static_cast<double>(run_->traced_time()) - ratio(run_->work.value_or(0), engines_);
}

double findings::share_of_idle_cores(std::uint64_t waited) const {
  return std::min(ratio(waited, engines_), time_beyond_work());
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
  const std::uint64_t total = count_of(samples);
  std::string text;
  for (const auto& [name, count] : ranked_functions(samples, most))
    if (text.empty() || ratio(count, total) >= 2 * threshold::negligible)
      text += fmt::format("{}{} ({:.0f}%)", text.empty() ? "" : ", ", name.substr(0, longest_name),
                          100 * ratio(count, total));
  return text;
}

std::string named_functions(std::string_view lead, samples_by_function samples) {
  samples.erase("<tracer>");
  return samples.empty() ? "" : fmt::format("{} {}.", lead, top_functions(samples, 3, 80));
}

bool findings::add(double at_stake, finding found, double share) {
  if (at_stake <= 0 || at_stake < share * duration_) return false;
  found.at_stake = whole_number(at_stake);
  if (found.example.to == 0) found.example = run_->window;
  found_.push_back(std::move(found));
  return true;
}

double findings::at_stake_in(std::string_view kind) const {
  double sum = 0;
  for (const finding& each : particular_)
    if (each.kind == kind) sum += static_cast<double>(each.at_stake);
  return sum;
}

bool findings::has(std::string_view kind) const {
  return std::ranges::find(particular_, kind, &finding::kind) != particular_.end();
}

std::vector<finding> findings_by(std::span<const rule* const> rules, const run_figures& run,
                                 const std::optional<forecast>& ahead) {
  std::vector<finding> all;
  for (const generality level : {generality::mechanism, generality::pattern, generality::bottleneck,
                                 generality::remainder}) {
    const std::vector<finding> particular = all;
    for (const rule* each : rules) {
      if (each->is != level) continue;
      findings found(run, ahead, particular);
      each->find(found);
      std::ranges::move(std::move(found).take(), std::back_inserter(all));
    }
  }
  if (const auto whole =
          std::ranges::find_if(all, [](const finding& each) { return each.explains.everything; });
      whole != all.end())
    return {*whole};
  std::ranges::sort(all, [](const finding& one, const finding& other) {
    return std::tie(other.at_stake, one.kind, one.text) <
           std::tie(one.at_stake, other.kind, other.text);
  });
  std::uint64_t left = run.elapsed();
  std::vector<finding> kept;
  for (finding& each : all) {
    if (ratio(left, each.at_stake) < threshold::most) continue;
    each.at_stake = std::min(each.at_stake, left);
    left -= each.at_stake;
    kept.push_back(std::move(each));
  }
  return kept;
}

} // namespace tscope::eventlog

#include "analysis/findings/finding.hpp"

#include "text/units.hpp"

#include <fmt/core.h>

namespace tscope::eventlog {

findings::findings(const run_figures& run)
    : run_(&run), engines_(std::max<double>(static_cast<double>(run.engines()), 1)),
      duration_(static_cast<double>(run.elapsed())) {
  if (run.engines() <= 2)
    duration_ -=
        std::min(ratio(run.budget[engine_state::absent], run.engines()), ratio(run.elapsed(), 2));
  if (run.engines() == 1 && run.span)
    duration_ -= static_cast<double>(*run.work - std::max(*run.span, *run.work / 2));
}

std::string findings::of_run(std::uint64_t time) const {
  return fmt::format("{} ({} of the run)", brief_time(time),
                     percentage(ratio(time, run_->elapsed())));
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

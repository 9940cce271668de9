#include "analysis/findings/run_summary.hpp"

#include "analysis/findings/verdict.hpp"

#include <rule_list.hpp>

namespace tscope::eventlog {

run_summary::run_summary(run_figures figures, forecast_request request)
    : run_figures(std::move(figures)), ahead(forecast_of(*this, request)),
      what_ifs(std::move(request.what_ifs)), are_counts_chosen(request.are_counts_chosen),
      ranked_findings(findings_by(rules::all, *this, ahead)),
      verdict(verdict_on(*this, !ranked_findings.empty())) {}

} // namespace tscope::eventlog

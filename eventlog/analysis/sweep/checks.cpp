#include "analysis/sweep/checks.hpp"

#include "text/units.hpp"

#include <fmt/format.h>

namespace tscope::eventlog {
namespace {

/// As it would be on an idle machine.
estimate expected_time(const sweep_point& point) {
  const double time = ratio(point.time_on_one, point.expected.value);
  return {time, std::pow(time * std::hypot(point.run.work->relative_error(),
                                           point.run.replayed->speedup.relative_error()),
                         2)};
}

accounted_run accounted(const sweep_point& point) {
  return {&point.run, expected_time(point), point.lost};
}

/// Less parallel work lowers the speedup, and is no regression.
bool has_regressed(const sweep_point& earlier, const sweep_point& now) {
  const estimate fall = earlier.expected - now.expected;
  return fall.exceeds_noise() &&
         fall.value > threshold::least_regression * earlier.expected.value &&
         (expected_time(now) - expected_time(earlier)).beyond_noise() >= 0;
}

std::string why_it_fell(const comparison& details) {
  const auto worst = std::ranges::max_element(details.losses, {},
                                              [](const change& each) { return each.rise().value; });
  if (worst == details.losses.end() || worst->rise().value <= 0) return "";
  return " The loss that rose most is " + loss_in_words(loss_kind_of(worst->kind), worst->name) +
         ".";
}

} // namespace

check check_at_least(const sweep& now, unsigned cores, double speedup) {
  const sweep_point& point = *now.at(cores);
  const bool has_passed = point.expected.value >= speedup;
  // Rounding up could make it seem to be enough.
  const std::string shown = fmt::format(
      "{:.2f}", has_passed ? point.expected.value
                           : std::min(point.expected.value, speedup - threshold::negligible));
  const std::vector<loss> losses = point.losses();
  const auto main_loss = std::ranges::find_if(
      losses, [](const loss& each) { return each.kind < loss_kind::other_programs; });
  return {"at_least", cores, has_passed,
          fmt::format("The expected speedup on {} cores is {}, {} {:g}.{}", cores, shown,
                      has_passed ? "which is at least" : "and not", speedup,
                      has_passed || main_loss == losses.end()
                          ? ""
                          : " The greatest loss is " +
                                loss_in_words(main_loss->kind, main_loss->name) + ".")};
}

sweep_comparison compare_sweeps(const sweep& earlier, const sweep& now) {
  sweep_comparison both;
  const sweep_point* shown = nullptr;
  std::optional<double> worst;
  for (const sweep_point& each : now.points) {
    const sweep_point* before = earlier.at(each.cores());
    if (before == nullptr || each.cores() == 1) continue;
    both.speedups.push_back({each.cores(), {"speedup", "", before->expected, each.expected}});
    if (const double left = ratio(each.expected.value, before->expected.value);
        has_regressed(*before, each) && left < worst.value_or(1)) {
      worst = left;
      shown = &each;
    } else if (!worst && (shown == nullptr || each.cores() <= now.points[now.focus].cores())) {
      shown = &each;
    }
  }
  if (shown == nullptr)
    throw std::invalid_argument("the two sweeps have no count above 1 in common");
  const sweep_point& before = *earlier.at(shown->cores());
  both.details = compare(accounted(before), accounted(*shown));
  both.verdict = {
      "against", shown->cores(), !worst,
      worst ? fmt::format("The expected speedup on {} cores fell by {}, from {} to {}.{}",
                          shown->cores(), percentage(1 - *worst), multiple(before.expected.value),
                          multiple(shown->expected.value), why_it_fell(both.details))
            : "On no count has it lost both a tenth of its speedup and more than the noise, "
              "without getting faster."};
  return both;
}

} // namespace tscope::eventlog

#include "analysis/sweep/slowdowns.hpp"

namespace tscope::eventlog {

/// Contention also slows the code around it, where no sample shows the cause.
slowdowns::slowdowns(const run_reading& on_one, const run_reading& widest)
    : on_one_(&on_one), widest_(&widest), growth_(std::max(growth_in(widest), 0.0)),
      contended_(std::min(growth_, widest.contention.time / threshold::most)) {}

double slowdowns::growth_in(const run_reading& run) const {
  return (*run.work - *on_one_->work).beyond_noise();
}

double slowdowns::contention_in(const run_reading& run) const {
  const double most = run.is_measured() ? run.contention.time / threshold::most : contended_;
  return has_contention() ? std::clamp(growth_in(run), 0.0, most) : 0;
}

double slowdowns::streaming_share() const {
  return std::min(ratio(widest_->streaming, widest_->work->value), 1.0);
}

/// A line is with one core at a time, so its transfers come in a row. Where threads already queue
/// for it, those take the whole of their time.
time_range slowdowns::with_contention(const run_reading& run, time_range times) const {
  if (!has_contention()) return times;
  const double on_a_line =
      std::min(run.cores, std::max(contention().most_on_a_line, widest_->cores));
  const double in_a_row = contention().at_one * on_a_line / run.cores *
                          std::min(contended_, widest_->work->value / widest_->cores);
  // With more cores, an access finds the line elsewhere more often.
  const double misses = (1 - 1 / on_a_line) / (1 - 1.0 / widest_->cores);
  const auto at_least = [&](double time, double transfers) {
    return std::max(time, time - run.work->value / run.cores + transfers);
  };
  return {at_least(times.shortest, in_a_row), at_least(times.expected, misses * in_a_row),
          at_least(times.longest, threshold::far_cores * misses * in_a_row)};
}

/// How much bandwidth the other machine has is unknown. At best it has enough. At worst it has no
/// more than this one, if that was seen to run out, and else that of a common server.
time_range slowdowns::with_memory(const run_reading& run, time_range times) const {
  const double slower = growth_ - contended_;
  const bool has_run_out =
      widest_->streaming > 0 && ratio(slower, widest_->streaming) > threshold::worth_a_finding;
  const double enough =
      std::max<double>(has_run_out ? 0 : threshold::cores_that_fill_memory, widest_->cores);
  const double for_each = std::max(1 / enough - 1.0 / run.cores, 0.0);
  // Code that the measured cores already slowed down may well wait for memory too.
  const double bound =
      std::max(widest_->streaming, std::min(slower / threshold::most, widest_->work->value));
  return {times.shortest,
          std::sqrt(times.expected * (times.expected + for_each * widest_->streaming)),
          (times.longest + for_each * bound) *
              (1 + threshold::loss_for_each_core * (run.cores - widest_->cores))};
}

} // namespace tscope::eventlog

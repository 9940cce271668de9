#include "analysis/sweep/slowdowns.hpp"

#include "analysis/sweep/work_growth.hpp"

namespace tscope::eventlog {

slowdowns::slowdowns(const run_reading& on_one, const run_reading& widest)
    : on_one_(&on_one), widest_(&widest), contention_(widest.contention),
      growth_(std::max(growth_in(widest), 0.0)) {
  // Contention also slows the code around it, where no sample shows the cause.
  contended_ = std::min(growth_, contention_.time / threshold::most);
  const std::optional<work_growth> grown = growth_between(on_one, widest);
  if (!grown || grown->suggests != "false_sharing" || widest.streaming > contention_.time) return;
  contended_ = growth_;
  if (contention_.name.empty())
    contention_.name = "a cache line" +
                       (grown->parts.empty() ? "" : " in " + grown->parts.front().name) +
                       ", by inference";
}

double slowdowns::growth_in(const run_reading& run) const {
  return (*run.work - *on_one_->work).beyond_noise();
}

double slowdowns::contention_in(const run_reading& run) const {
  return std::clamp(growth_in(run), 0.0, contended_);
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
/// more than this one, if that was seen to run out, and else that of a modest one.
time_range slowdowns::with_memory(const run_reading& run, time_range times) const {
  const auto held_up = [&](double work, double enough_cores) {
    return work *
           std::max(1 / std::max<double>(enough_cores, widest_->cores) - 1.0 / run.cores, 0.0);
  };
  const double slower = growth_ - contended_;
  const double streaming = widest_->streaming;
  const double of_streams = held_up(streaming, ratio(slower, streaming) > threshold::a_good_part
                                                   ? 1
                                                   : threshold::streams_that_fill_memory);
  // Samples show only plain streams. Other code may wait for memory too, if it has much data or
  // the measured cores already slowed it down.
  const double rest = std::max(widest_->work->value - streaming, 0.0);
  const double may_wait = std::max(on_one_->outgrows_caches ? threshold::a_good_part * rest : 0,
                                   std::min(slower / threshold::most - streaming, rest));
  return {times.shortest, std::sqrt(times.expected * (times.expected + of_streams)),
          (times.longest + of_streams + held_up(may_wait, threshold::cores_that_fill_memory)) *
              (1 + threshold::loss_for_each_core * (run.cores - widest_->cores))};
}

} // namespace tscope::eventlog

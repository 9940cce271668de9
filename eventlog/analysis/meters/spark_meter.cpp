#include "analysis/meters/spark_meter.hpp"

namespace tscope::eventlog {

void spark_meter::on(instant at, const sparks_counted& counted) {
  engine_counters& last = counters_[at.engine];
  const std::uint64_t remaining = counted.remaining & 0xffffffffU;
  remaining_.now += static_cast<std::int64_t>(remaining - last.remaining);
  remaining_.peak = std::max(remaining_.peak, remaining_.now);
  last.totals = counted.totals;
  last.remaining = remaining;
}

void spark_meter::forget_counts() {
  by_events_ = {};
  stolen_ = 0;
  alive_.forget_peak();
  remaining_.forget_peak();
  for (engine_counters& each : counters_) each.before_window = each.totals;
}

spark_counts spark_meter::finish(const log_facts& facts, bool has_all_events) const {
  const bool has_counters = facts.has<"spark_counters">();
  spark_counts sparks;
  const bool has_events = facts.has<"conjunction_spark">() || by_events_.created != 0;
  if (has_events && (has_all_events || !has_counters)) {
    sparks = by_events_;
    sparks.stolen = stolen_;
    sparks.most_alive = alive_.peak;
    return sparks;
  }
  if (has_counters) {
    sparks = by_counters();
  } else {
    sparks.overflowed = by_events_.overflowed;
    sparks.converted = by_events_.converted;
  }
  if (has_all_events && facts.has(role::spark_start)) sparks.stolen = stolen_;
  return sparks;
}

spark_counts spark_meter::by_counters() const {
  spark_counts sparks;
  sparks.most_alive = remaining_.peak;
  const std::array in_order{&sparks.created,   &sparks.dud,       &sparks.overflowed,
                            &sparks.converted, &sparks.collected, &sparks.taken_back};
  for (const engine_counters& each : counters_)
    for (std::size_t index = 0; index < in_order.size(); ++index)
      *in_order[index] +=
          each.totals[index] - std::min(each.before_window[index], each.totals[index]);
  return sparks;
}

} // namespace tscope::eventlog

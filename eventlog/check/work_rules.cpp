#include "check/work_rules.hpp"

#include <utility>

namespace tscope::eventlog {

[[gnu::flatten]] void work_rules::check(const event& each, log_model& model) {
  model.apply(each, *this);
}

void work_rules::add(table& items, std::uint64_t key, const event& at, bool may_be_alive) {
  if (items.alive.size() >= max_tracked) {
    has_overflowed_ = true;
    return;
  }
  const auto [added, is_new] = items.alive.insert(key);
  *added = {at.time, at.engine};
  if (!is_new && !may_be_alive && !log_->facts->has_gaps())
    log_->report(at, "work-state", "{} {:#x} is created again before it has ended", items.noun,
                 key);
}

work_rules::item* work_rules::find(table& items, std::uint64_t key, const event& at) {
  if (item* found = items.alive.find(key)) return found;
  if (!has_overflowed_ && !log_->facts->has_gaps())
    log_->report(at, "cause-first", "{} {:#x} has not been created, or has ended", items.noun, key);
  return nullptr;
}

/// Between engines, time order alone cannot tell a tie's cause from its effect.
void work_rules::check_after(const item& cause, const event& at, std::string_view what) {
  if (cause.time == at.time && cause.engine != at.engine && log_->has_no_ties())
    log_->report(at, "cause-first", "this has the very time of {} on engine {}", what,
                 cause.engine);
}

void work_rules::on(const event& at, const spark_created& created) {
  if (created.conjunction != 0) find(conjunctions_, created.conjunction, at);
  if (log_->its_dialect().follows_each_spark()) add(sparks_, created.spark.key, at);
}

void work_rules::on(const event& at, const spark_started& started) {
  take_spark(at, started.spark);
  if (started.is_stolen && started.spark.creator == at.engine)
    log_->report(at, "spark-state", "the engine steals from itself");
}

void work_rules::take_spark(const event& at, const spark_id& spark) {
  // Sparks count from 1. A merged log can have other runtimes' sparks, which have no number.
  if (!log_->its_dialect().follows_each_spark() || spark.number == 0) return;
  if (const item* found = sparks_.alive.find(spark.key)) {
    check_after(*found, at, "the spark's creation");
    sparks_.alive.erase(spark.key);
  } else if (!has_overflowed_ && !log_->facts->has_gaps()) {
    log_->report(at, "spark-state",
                 "spark {} of engine {} has not been created, or has been taken already",
                 spark.number, spark.creator);
  }
}

void work_rules::on(const event& at, const sparks_counted& counted) {
  const spark_totals before = std::exchange(counters_[at.engine], counted.totals);
  for (std::size_t index = 0; index < before.size(); ++index)
    if (counted.totals[index] < before[index])
      log_->report(at, "spark-state", "the count of {} sparks goes down",
                   type_of<"spark_counters">.fields()[index].name);
}

void work_rules::on(const event& at, conjunct_ended ended) {
  if (item* open = find(conjunctions_, ended.id, at)) *open = {at.time, at.engine};
}

void work_rules::on(const event& at, conjunction_ended ended) {
  const item* open = find(conjunctions_, ended.id, at);
  if (open == nullptr) return;
  check_after(*open, at, "a conjunct's end");
  conjunctions_.alive.erase(ended.id);
}

void work_rules::on(const event& at, future_created created) {
  add(futures_, created.id, at, !log_->its_dialect().ends_futures());
}

void work_rules::on(const event& at, future_set set) {
  item* future = find(futures_, set.id, at);
  if (future == nullptr) return;
  if (future->is_set && !log_->facts->has_gaps())
    log_->report(at, "work-state", "future {:#x} is set a second time", set.id);
  *future = {at.time, at.engine, true};
}

void work_rules::read_future(const event& at, std::uint64_t id) {
  const item* future = find(futures_, id, at);
  if (future == nullptr) return;
  if (future->is_set)
    check_after(*future, at, "the future's setting");
  else if (!log_->facts->has_gaps())
    log_->report(at, "cause-first", "future {:#x} is read before it is set", id);
}

void work_rules::on(const event& at, future_ended ended) {
  if (find(futures_, ended.id, at) != nullptr) futures_.alive.erase(ended.id);
}

} // namespace tscope::eventlog

#include "check/rules.hpp"

#include <utility>

namespace tscope::eventlog {

void work_rules::check(const event& each) {
  const bool names_sparks = judge_->is_by(writer_kind::tscope);
  switch (each.kind) {
  case id_of("spark_counters"): check_counters(each); break;
  case id_of("conjunction_spark"):
    if (id_in(each) != 0) find(conjunctions_, id_in(each), each, "conjunction");
    if (names_sparks)
      add(sparks_, spark_key(each.engine, get<"conjunction_spark", "spark">(each)), each, "spark");
    break;
  case id_of("spark_run"):
    if (names_sparks) take_spark(each, each.engine, get<"spark_run", "spark">(each));
    break;
  case id_of("spark_steal"):
    if (names_sparks)
      take_spark(each, get<"spark_steal", "victim">(each), get<"spark_steal", "spark">(each));
    if (get<"spark_steal", "victim">(each) == each.engine)
      judge_->object(each, "spark-state", "the engine steals from itself");
    break;
  case id_of("spark_fizzle"):
    if (names_sparks)
      take_spark(each, get<"spark_fizzle", "creator">(each), get<"spark_fizzle", "spark">(each));
    break;
  case id_of("conjunction_begin"): add(conjunctions_, id_in(each), each, "conjunction"); break;
  case id_of("conjunct_begin"): find(conjunctions_, id_in(each), each, "conjunction"); break;
  case id_of("conjunct_end"):
  case id_of("conjunction_end"): check_conjunction(each); break;
  case id_of("future_create"): add(futures_, id_in(each), each, "future"); break;
  case id_of("future_set"):
  case id_of("future_read"):
  case id_of("future_wait"):
  case id_of("future_resume"):
  case id_of("future_end"): check_future(each); break;
  default: break;
  }
}

void work_rules::add(table& items, std::uint64_t key, const event& each, std::string_view what) {
  if (items.size() >= max_tracked) {
    has_overflowed_ = true;
    return;
  }
  const bool is_new = items.insert_or_assign(key, item{each.time, each.engine}).second;
  // Mercury's ids are addresses, and it does not log the end of a future.
  if (!is_new && !judge_->facts->has_gaps() &&
      (&items != &futures_ || judge_->is_by(writer_kind::tscope)))
    judge_->object(each, "work-state", "{} {:#x} is created again before it has ended", what, key);
}

work_rules::item* work_rules::find(table& items, std::uint64_t key, const event& each,
                                   std::string_view what) {
  const auto found = items.find(key);
  if (found != items.end()) return &found->second;
  if (!has_overflowed_ && !judge_->facts->has_gaps())
    judge_->object(each, "cause-first", "{} {:#x} has not been created, or has ended", what, key);
  return nullptr;
}

/// Between engines, time order alone cannot tell a tie's cause from its effect.
void work_rules::check_after(const item& cause, const event& each, std::string_view what) {
  if (cause.time == each.time && cause.engine != each.engine &&
      judge_->is_by(writer_kind::tscope) && !judge_->facts->has_gaps())
    judge_->object(each, "cause-first", "this has the very time of {} on engine {}", what,
                   cause.engine);
}

void work_rules::take_spark(const event& each, std::uint16_t creator, std::uint32_t number) {
  // Sparks count from 1. A merged log can have other runtimes' sparks, which have no number.
  if (number == 0) return;
  const auto found = sparks_.find(spark_key(creator, number));
  if (found != sparks_.end()) {
    check_after(found->second, each, "the spark's creation");
    sparks_.erase(found);
  } else if (!has_overflowed_ && !judge_->facts->has_gaps()) {
    judge_->object(each, "spark-state",
                   "spark {} of engine {} has not been created, or has been taken already", number,
                   creator);
  }
}

void work_rules::check_conjunction(const event& each) {
  item* open = find(conjunctions_, id_in(each), each, "conjunction");
  if (open == nullptr) return;
  if (each.kind == id_of("conjunct_end")) {
    *open = {each.time, each.engine};
  } else {
    check_after(*open, each, "a conjunct's end");
    conjunctions_.erase(id_in(each));
  }
}

void work_rules::check_future(const event& each) {
  item* future = find(futures_, id_in(each), each, "future");
  if (future == nullptr) return;
  if (each.kind == id_of("future_set")) {
    if (future->is_set && !judge_->facts->has_gaps())
      judge_->object(each, "work-state", "future {:#x} is set a second time", id_in(each));
    *future = {each.time, each.engine, true};
  } else if (each.kind == id_of("future_end")) {
    futures_.erase(id_in(each));
  } else if (each.kind != id_of("future_wait")) {
    if (future->is_set)
      check_after(*future, each, "the future's setting");
    else if (!judge_->facts->has_gaps())
      judge_->object(each, "cause-first", "future {:#x} is read before it is set", id_in(each));
  }
}

void work_rules::check_counters(const event& each) {
  const spark_totals now = totals_in(each);
  const spark_totals before = std::exchange(counters_[each.engine], now);
  for (std::size_t index = 0; index < now.size(); ++index)
    if (now[index] < before[index])
      judge_->object(each, "spark-state", "the count of {} sparks goes down",
                     type_of<"spark_counters">.fields()[index].name);
}

spark_totals totals_in(const event& counters) {
  spark_totals totals{};
  for (std::size_t index = 0; index < std::min<std::size_t>(totals.size(), counters.size / 8);
       ++index)
    totals[index] = load<8>(counters.data + 8 * index);
  return totals;
}

} // namespace tscope::eventlog

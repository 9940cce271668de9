#include "tests/support/loaded_log.hpp"

#include "reader/file_source.hpp"
#include "reader/time_order.hpp"

#include <map>

namespace tscope::testing {

using namespace eventlog;

loaded_log::loaded_log(const std::string& path) : path_(path) {
  const auto source = open_file(path);
  scanner log(*source);
  log_facts facts(log.declared());
  time_order in_order(log, {}, [&](const event& each) { facts.add(each); });
  if (log.fault_count() != 0) facts.set_damaged();
  for (const fault& each : log.faults()) faults_ += each.message + "\n";
  engines_ = facts.engines();
  events_lost_ = facts.events_lost();

  validator rules(log.declared(), facts, [&](const violation& each) {
    if (findings_.size() < 1000)
      findings_ +=
          fmt::format("{} at {} on {}: {}\n", each.rule, each.time, each.engine, each.text);
  });
  while (const event* each = in_order.next()) {
    rules.check(*each);
    events_.push_back(*each);
    events_.back().data = payloads_.emplace_back(each->payload()).data();
  }
  rules.check_end();
}

void loaded_log::forget_kernel_events() {
  // By engine, the kind of its next event that is to go.
  std::map<std::uint16_t, std::uint16_t> due;
  std::erase_if(events_, [&](const event& each) {
    std::uint16_t& next = due[each.engine];
    if (each.kind == id_of("evidence")) {
      if (next == 0) next = id_of("context_stop");
      return true;
    }
    if (each.kind == id_of("context_wake") && next == id_of("context_stop")) {
      next = 0;
      return true;
    }
    if (each.kind == id_of("outside_wake")) return true;
    if (each.kind != next) return traits_of(each.kind).is(role::account);
    next = each.kind == id_of("context_stop") ? id_of("context_run") : 0;
    return true;
  });
}

std::vector<event> loaded_log::all(std::uint16_t kind) const {
  std::vector<event> found;
  std::ranges::copy_if(events_, std::back_inserter(found),
                       [kind](const event& each) { return each.kind == kind; });
  return found;
}

strings loaded_log::texts(std::uint16_t kind) const {
  const event_type& type = *std::ranges::find(schema::written, kind, &event_type::id);
  strings found;
  for (const event& each : all(kind)) {
    found.emplace_back();
    for_each_field(type, each.payload(),
                   [&](const field_value& value) { found.back() = value.bytes; });
  }
  return found;
}

std::string loaded_log::name(std::uint32_t id) const {
  for (const event& each : events_)
    if (each.kind == id_of("string") && value_of<"string", "id">(each).number == id)
      return std::string(value_of<"string", "text">(each).bytes);
  return "?";
}

std::string loaded_log::ending() const {
  const strings markers = texts(id_of("marker"));
  return markers.empty() ? "" : markers.back();
}

loaded_log::spark_counts loaded_log::final_counters() const {
  std::map<std::uint16_t, event> last;
  for (const event& each : all(id_of("spark_counters"))) last[each.engine] = each;
  spark_counts sum;
  for (const auto& [engine, each] : last) {
    sum.created += get<"spark_counters", "created">(each);
    sum.overflowed += get<"spark_counters", "overflowed">(each);
    sum.converted += get<"spark_counters", "converted">(each);
    sum.fizzled += get<"spark_counters", "fizzled">(each);
    sum.remaining += get<"spark_counters", "remaining">(each);
  }
  return sum;
}

} // namespace tscope::testing

#pragma once

#include "check/violation.hpp"
#include "model/id_map.hpp"
#include "model/log_model.hpp"

#include <unordered_map>

namespace tscope::eventlog {

/// Sparks, conjunctions and futures: each is created, and causes come before effects.
class work_rules {
public:
  explicit work_rules(const rule_context& log) : log_(&log) {}

  /// For when no other rules are wanted.
  void check(const event& each, log_model& model);

  void on(const event& at, const spark_created& created);
  void on(const event& at, const spark_started& started);
  void on(const event& at, const spark_taken_back& taken) { take_spark(at, taken.spark); }
  void on(const event& at, const sparks_counted& counted);

  void on(const event& at, conjunction_began began) { add(conjunctions_, began.id, at); }
  void on(const event& at, conjunct_began began) { find(conjunctions_, began.id, at); }
  void on(const event& at, conjunct_ended ended);
  void on(const event& at, conjunction_ended ended);

  void on(const event& at, future_created created);
  void on(const event& at, future_set set);
  void on(const event& at, future_read read) { read_future(at, read.id); }
  void on(const event& at, future_awaited awaited) { find(futures_, awaited.id, at); }
  void on(const event& at, future_resumed resumed) { read_future(at, resumed.id); }
  void on(const event& at, future_ended ended);

private:
  struct item {
    std::uint64_t time = 0; ///< of its latest cause
    std::uint16_t engine = 0;
    bool is_set = false;
  };

  struct table {
    std::string_view noun;
    id_map<item> alive{};
  };

  void add(table& items, std::uint64_t key, const event& at, bool may_be_alive = false);
  item* find(table& items, std::uint64_t key, const event& at);
  void check_after(const item& cause, const event& at, std::string_view what);
  void take_spark(const event& at, const spark_id& spark);
  void read_future(const event& at, std::uint64_t id);

  const rule_context* log_;
  table sparks_{"spark"};
  table conjunctions_{"conjunction"};
  table futures_{"future"};
  std::unordered_map<std::uint16_t, spark_totals> counters_;
  bool has_overflowed_ = false;
};

} // namespace tscope::eventlog

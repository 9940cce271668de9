// What has to be known of a whole log before its events are judged one by one.
#pragma once

#include "reader/header.hpp"

namespace tscope::eventlog {

enum class writer_kind : std::uint8_t { unknown, tscope, ghc, mercury };

/// Gathered in a pass in any order.
class log_facts {
public:
  explicit log_facts(const header& declared);

  void add(const event& each) {
    ++events_;
    end_time_ = std::max(end_time_, each.time);
    if (each.engine != no_engine) engines_ = std::max(engines_, each.engine + 1U);
    has_spark_runs_ = has_spark_runs_ || each.kind == id_of("spark_run") ||
                      each.kind == id_of("spark_steal") || each.kind == id_of("old_spark_run") ||
                      each.kind == id_of("old_spark_steal");
    if (each.kind == id_of("runtime_name") || each.kind >= id_of("events_lost")) note(each);
  }

  void set_damaged() { is_damaged_ = has_gaps_ = true; }

  [[nodiscard]] writer_kind writer() const { return writer_; }
  [[nodiscard]] std::uint64_t events() const { return events_; }
  [[nodiscard]] std::uint64_t end_time() const { return end_time_; }
  /// One more than the highest engine number.
  [[nodiscard]] unsigned engines() const { return engines_; }
  [[nodiscard]] std::uint64_t events_lost() const { return events_lost_; }
  /// Whether sparks, conjunctions, futures and scopes may lack some of their events.
  [[nodiscard]] bool has_gaps() const { return has_gaps_; }
  [[nodiscard]] bool is_damaged() const { return is_damaged_; }
  [[nodiscard]] bool has_spark_runs() const { return has_spark_runs_; }
  /// Whether its program was killed, or still runs.
  [[nodiscard]] bool is_unfinished() const { return is_unfinished_; }

private:
  void note(const event& each);

  writer_kind writer_ = writer_kind::unknown;
  std::uint64_t events_ = 0;
  std::uint64_t end_time_ = 0;
  std::uint64_t events_lost_ = 0;
  unsigned engines_ = 0;
  bool has_gaps_ = false;
  bool is_damaged_ = false;
  bool has_spark_runs_ = false;
  bool is_unfinished_ = false;
};

} // namespace tscope::eventlog

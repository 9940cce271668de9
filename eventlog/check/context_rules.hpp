#pragma once

#include "check/violation.hpp"
#include "model/transitions.hpp"
#include "model/used_numbers.hpp"

#include <unordered_map>

namespace tscope::eventlog {

/// Contexts, the engines that run them, and collections. For events in an engine's block.
class context_rules {
public:
  explicit context_rules(const rule_context& log) : log_(&log), last_runs_(log.facts->engines()) {}

  void on(const event& at, context_created created);
  void on(const event& at, const context_ran& ran);
  void on(const event& at, const context_stopped& stopped);
  void on(const event& at, context_migrated migrated) { find(at, migrated.context, "migrates"); }
  void on(const event& at, context_woken woken);
  void on(const event& at, context_marked_for_sparks marked);
  void on(const event& at, context_released released);
  void on(const event& at, const spark_started& started);
  void on(const event& at, const gc_began& began);
  void on(const event& at, const gc_ended& ended);

  /// At the log's end.
  void check_stopped(std::uint16_t engine, const logged_engine& last);

private:
  enum class spark_phase : std::uint8_t { not_for_sparks, needs_spark, has_spark };

  struct context {
    std::uint64_t stopped_at = 0;
    std::uint64_t stop_offset = 0;
    std::uint16_t engine = no_engine; ///< where it runs, or last ran
    bool is_running = false;
    spark_phase sparks = spark_phase::not_for_sparks;
  };

  struct last_run {
    event start; ///< without its payload
    std::uint32_t context = 0;
  };

  context* find(const event& at, std::uint32_t number, std::string_view doing);
  void check_hand_off(const event& at, std::uint32_t number, const context& moved);

  const rule_context* log_;
  std::unordered_map<std::uint32_t, context> contexts_;
  std::vector<last_run> last_runs_;
  used_numbers used_numbers_;
  bool has_overflowed_ = false;
};

} // namespace tscope::eventlog

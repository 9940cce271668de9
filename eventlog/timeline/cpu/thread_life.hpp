// One thread's readings, made whole and set against what its engine did. docs/architecture.md gives
// the method.
#pragma once

#include "timeline/cpu/account_book.hpp"
#include "timeline/cpu/engine_history.hpp"
#include "timeline/cpu/work_clock.hpp"

namespace tscope::eventlog {

struct cpu_rules {
  double tick = 0;
  bool has_switches = false;
  /// An engine that runs no context may be spinning.
  bool has_spinners = false;
  /// The whole program is traced, so CPU time outside a context's runs is work too.
  bool counts_all = false;
};

struct thread_life {
  std::uint64_t process = 0;
  std::uint64_t id = 0;
  std::string name;
  curve<thread_totals> totals;
  std::vector<tenancy> tenancies;
  /// It hardly ever runs, as a timer, an idle service or a thread that only joins others.
  bool is_helper = false;

  /// Makes the totals cover its whole life in the log.
  void complete(const curve<process_totals>& readings, const engine_history& engines,
                const cpu_rules& rules);

  /// Tells work from spinning, and adds its work to the lists of its engines.
  void place_work(const engine_history& engines, const cpu_rules& rules,
                  std::vector<std::vector<work_segment>>& segments);

private:
  template <class Visit> void for_each_tenancy(double from, double to, Visit visit) const;
  [[nodiscard]] engine_totals as_engine(const engine_history& engines, double from,
                                        double to) const;
  void correct_readings(const engine_history& engines, double tick);
  void extend_to_tenancies(const engine_history& engines, const cpu_rules& rules);
};

/// One for each thread that has had this id.
std::vector<thread_life> lives_in(std::uint64_t id, const thread_book& book,
                                  const engine_history& engines);

} // namespace tscope::eventlog

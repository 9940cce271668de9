// A whole log in memory, for tests to question.
#pragma once

#include "check/validator.hpp"
#include "tests/support/process.hpp"

#include <deque>

namespace tscope::testing {

using eventlog::event;
using eventlog::get;
using eventlog::id_of;

class loaded_log {
public:
  explicit loaded_log(const std::string& path);

  [[nodiscard]] const std::string& path() const { return path_; }
  /// In time order.
  [[nodiscard]] const std::vector<event>& events() const { return events_; }
  [[nodiscard]] std::vector<event> all(std::uint16_t kind) const;
  [[nodiscard]] std::size_t count(std::uint16_t kind) const { return all(kind).size(); }
  /// The last field of each event of this kind.
  [[nodiscard]] strings texts(std::uint16_t kind) const;
  [[nodiscard]] strings messages() const { return texts(id_of("message")); }
  /// The string with this id.
  [[nodiscard]] std::string name(std::uint32_t id) const;
  /// The last marker, which says how the log ended.
  [[nodiscard]] std::string ending() const;

  /// Leaves out what depends on the machine's load: the accounts, and each stop and wake-up that
  /// no hook saw, with the run after it.
  void forget_kernel_events();

  [[nodiscard]] unsigned engines() const { return engines_; }
  [[nodiscard]] std::uint64_t events_lost() const { return events_lost_; }
  /// Where it is cut or damaged, a line each.
  [[nodiscard]] const std::string& faults() const { return faults_; }
  /// The first few findings of the validator, a line each.
  [[nodiscard]] const std::string& findings() const { return findings_; }

  struct spark_counts {
    std::uint64_t created = 0, overflowed = 0, converted = 0, fizzled = 0, remaining = 0;
  };
  /// The sum of each engine's last counters.
  [[nodiscard]] spark_counts final_counters() const;

private:
  std::string path_;
  std::vector<event> events_;
  std::deque<std::string> payloads_;
  unsigned engines_ = 0;
  std::uint64_t events_lost_ = 0;
  std::string faults_;
  std::string findings_;
};

/// Nanoseconds for which the engine runs a context within the window.
inline std::uint64_t busy_time(const loaded_log& log, std::uint16_t engine, std::uint64_t from = 0,
                               std::uint64_t to = ~std::uint64_t{0}) {
  std::uint64_t busy = 0;
  std::uint64_t since = 0;
  for (const event& each : log.events()) {
    if (each.engine == engine && each.kind == id_of("context_run")) since = each.time;
    if (each.engine == engine && each.kind == id_of("context_stop"))
      busy += std::clamp(each.time, from, to) - std::clamp(since, from, to);
  }
  return busy;
}

} // namespace tscope::testing

// How much of a run's CPU time its samples stand for.
#pragma once

#include "reader/event.hpp"

#include <map>

namespace tscope::eventlog {

class sample_coverage {
public:
  /// The events of one log, in any order.
  void add(const event& each) {
    if (each.kind == id_of("time_sample")) ++samples_;
    if (each.kind == id_of("time_profile_begin"))
      interval_ = get<"time_profile_begin", "interval_ns">(each);
    if (each.kind != id_of("process_account")) return;
    const std::uint64_t cpu = get<"process_account", "cpu_ns">(each);
    auto& [least, most] =
        accounts_.try_emplace(get<"process_account", "pid">(each), cpu, cpu).first->second;
    least = std::min(cpu, least);
    most = std::max(cpu, most);
  }

  [[nodiscard]] std::uint64_t sampled() const { return samples_ * interval_; }

  [[nodiscard]] std::uint64_t cpu_time() const {
    std::uint64_t sum = 0;
    for (const auto& [process, its] : accounts_) sum += its.second - its.first;
    return sum;
  }

  /// More than a quarter is missing, and more than chance would leave out of a few threads.
  [[nodiscard]] bool is_poor() const { return sampled() + 10 * interval_ < cpu_time() / 4 * 3; }

private:
  std::uint64_t samples_ = 0;
  std::uint64_t interval_ = 0;
  std::map<std::uint64_t, std::pair<std::uint64_t, std::uint64_t>> accounts_;
};

} // namespace tscope::eventlog

#include "clock/conversion.hpp"

#include <algorithm>
#include <cmath>

namespace tscope::clock {
namespace {

__extension__ using wide = __int128;

double difference(std::uint64_t later, std::uint64_t earlier) {
  return static_cast<double>(static_cast<std::int64_t>(later - earlier));
}

double rate_between(const sample& first, const sample& second) {
  return difference(second.system_ns, first.system_ns) / difference(second.ticks, first.ticks);
}

std::uint64_t slope_of(double ns_per_tick) {
  return static_cast<std::uint64_t>(ns_per_tick * (std::uint64_t{1} << line::fraction_bits));
}

} // namespace

std::uint64_t line::at(std::uint64_t when) const {
  const wide elapsed =
      wide{static_cast<std::int64_t>(when - ticks)} * slope / (wide{1} << fraction_bits);
  return static_cast<std::uint64_t>(std::max<wide>(elapsed + ns, 0));
}

conversion::conversion(const sample& first, const sample& second)
    : ns_per_tick_(rate_between(first, second)), anchor_(first), latest_(second) {
  line_ = {.ticks = first.ticks, .ns = 0, .slope = slope_of(ns_per_tick_)};
}

void conversion::refine(const sample& now) {
  const double by_system = difference(now.system_ns, latest_.system_ns);
  const double by_counter = difference(now.ticks, latest_.ticks) * ns_per_tick_;
  std::uint64_t now_ns = line_.at(now.ticks);

  // After a suspend or a virtual machine's move the two clocks differ by a step, which is no rate.
  if (std::abs(by_system - by_counter) > 0.02 * std::abs(by_system) + 1e6) {
    if (by_counter < 0)
      now_ns = line_.at(latest_.ticks) + static_cast<std::uint64_t>(std::max(by_system, 0.0));
    anchor_ = now;
    anchor_ns_ = now_ns;
  } else if (difference(now.system_ns, anchor_.system_ns) > 2e7) {
    ns_per_tick_ = rate_between(anchor_, now);
  }

  const double behind_ns =
      difference(now.system_ns, anchor_.system_ns) - difference(now_ns, anchor_ns_);
  const double catch_up = std::clamp(behind_ns / 1e9, -500e-6, 500e-6);
  line_ = {.ticks = now.ticks, .ns = now_ns, .slope = slope_of(ns_per_tick_ * (1 + catch_up))};
  latest_ = now;
}

std::uint64_t conversion::ticks_per_second() const {
  // Rounded by halves, since llround would need libm.
  return (static_cast<std::uint64_t>(2e9 / ns_per_tick_) + 1) / 2;
}

} // namespace tscope::clock

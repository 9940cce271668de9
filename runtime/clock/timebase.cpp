#include "clock/timebase.hpp"

#include "support/cpu_mask.hpp"
#include "support/warn.hpp"

#include <algorithm>
#include <thread>

namespace tscope::clock {

void timebase::calibrate(preference wanted) {
  const bool use_counter =
      wanted == preference::counter || (wanted == preference::automatic && counter_is_invariant());
  source_ = use_counter ? survey_cpus() : source::monotonic;
  if (source_ != source::monotonic) measure_rate();
  if (source_ != source::monotonic)
    publish(conversion_.current());
  else
    publish({.ticks = system_nanoseconds()});
}

source timebase::survey_cpus() {
  if (!counter_is_per_cpu()) return source::counter;
  // Static, since the first event may come on a small stack.
  static constinit std::array<std::uint16_t, std::tuple_size_v<decltype(offsets_)>> cpus{};
  const cpu_mask inherited = cpu_mask::inherited();
  std::size_t count = 0;
  for (std::size_t cpu = 0; cpu < cpus.size(); ++cpu)
    if (inherited.has(static_cast<unsigned>(cpu))) cpus[count++] = static_cast<std::uint16_t>(cpu);
  const auto all = std::span(cpus).first(count);
  const auto agree = [this](std::span<const std::uint16_t> some) {
    measure_offsets(some, offsets_);
    return std::ranges::all_of(offsets_, [](const cpu_offset& each) { return each.ticks == 0; });
  };
  // Each CPU of a survey takes a thread, and the kernel starts those one at a time.
  std::array<std::uint16_t, 32> room{};
  const auto few = spot_check_of(all, room);
  if ((few.size() < all.size() && kernel_trusts_counter() && agree(few)) || agree(all))
    return source::counter;
  return counter_tells_its_cpu() ? source::skewed_counter : source::monotonic;
}

void timebase::measure_rate() {
  // Long enough for 100 parts per million at worst. The first refinement does far better.
  constexpr std::uint64_t wanted_precision = 10'000;
  for (int attempt = 0; attempt < 3; ++attempt) {
    const int cpu = sched_getcpu();
    const sample first = take_sample();
    sample second;
    for (int naps = 0; naps < 8; ++naps) {
      std::this_thread::sleep_for(std::chrono::microseconds(400));
      second = take_sample();
      if (second.ticks - first.ticks >
          (first.uncertainty_ticks + second.uncertainty_ticks) * wanted_precision)
        break;
    }
    // Where the CPUs' counters disagree, the system clock may too.
    const bool moved = source_ == source::skewed_counter && sched_getcpu() != cpu;
    if (moved || second.ticks <= first.ticks || second.system_ns <= first.system_ns) continue;
    conversion_ = conversion(first, second);
    if (!quick_line::can_hold(conversion_.current())) break;
    return;
  }
  warn("cannot measure the rate of the CPU's counter; using CLOCK_MONOTONIC");
  source_ = source::monotonic;
}

sample timebase::take_sample() const {
  sample best{.uncertainty_ticks = ~std::uint64_t{0}};
  for (int attempt = 0; attempt < 8; ++attempt) {
    const auto in_order = [this] {
      return source_ == source::counter ? read_counter_in_order() : ticks();
    };
    const std::uint64_t before = in_order();
    const std::uint64_t system_ns = system_nanoseconds();
    const std::uint64_t half = (in_order() - before) / 2;
    if (half < best.uncertainty_ticks) best = {before + half, system_ns, half};
  }
  return best;
}

void timebase::refine() {
  if (source_ == source::monotonic) return;
  conversion_.refine(take_sample());
  publish(conversion_.current());
}

void timebase::publish(const line& next) {
  const std::uint32_t version = version_ + 1;
  shared_line& spare = lines_[version % 2];
  spare.ticks = next.ticks;
  spare.ns = next.ns;
  spare.slope = next.slope;
  version_ = version;
}

line timebase::current_line() const {
  for (;;) {
    const std::uint32_t version = version_;
    const shared_line& shared = lines_[version % 2];
    const line copy{shared.ticks, shared.ns, shared.slope};
    if (version_ == version) return copy;
  }
}

} // namespace tscope::clock

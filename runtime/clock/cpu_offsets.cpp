#include "clock/cpu_offsets.hpp"

#include "clock/counter.hpp"
#include "support/futex.hpp"
#include "support/service_thread.hpp"

#include <cstdlib>
#include <utility>

namespace tscope::clock {
namespace {

constexpr unsigned round_trips = 64;
/// On a busy machine a round trip can take a time slice, and a few must do.
constexpr std::uint64_t time_per_cpu_ns = 2'000'000;
constexpr std::uint32_t hang_up = ~0U;

/// The asker stores odd turns and the answerer even ones, each with release.
struct alignas(cache_line) exchange {
  futex_word turn{1};
  std::uint64_t replied = 0;
  unsigned reference = 0;
  unsigned cpu = 0;
  bool on_the_right_cpu = true;
  cpu_offset result{};

  /// Spins for the other side, and sleeps once it seems not to be running.
  [[nodiscard]] std::uint32_t await_change_from(std::uint32_t mine) const {
    for (unsigned spins = 0;; ++spins) {
      if (const std::uint32_t now = turn.load(std::memory_order_acquire); now != mine) return now;
      if (spins < 20'000)
        relax_cpu();
      else
        shared_futex_wait_for(turn, mine, std::chrono::microseconds(100));
    }
  }
};

bool runs_on(unsigned cpu) {
  return sched_getcpu() == static_cast<int>(cpu);
}

void* answer(void* argument) {
  auto& line = *static_cast<exchange*>(argument);
  line.on_the_right_cpu = runs_on(line.cpu);
  for (std::uint32_t turn = 1; turn != hang_up; turn = line.await_change_from(turn + 1)) {
    line.replied = read_counter_in_order();
    line.turn.store(turn + 1, std::memory_order_release);
  }
  return nullptr;
}

void* ask(void* argument) {
  auto& line = *static_cast<exchange*>(argument);
  offset_estimate estimate;
  std::uint32_t turn = line.await_change_from(1);
  const std::uint64_t deadline = system_nanoseconds() + time_per_cpu_ns;
  for (unsigned trip = 0; trip < round_trips && (trip < 4 || system_nanoseconds() < deadline);
       ++trip) {
    const std::uint64_t sent = read_counter_in_order();
    line.turn.store(turn + 1, std::memory_order_release);
    turn = line.await_change_from(turn + 1);
    estimate.add_round_trip(sent, line.replied, read_counter_in_order());
  }
  line.turn.store(hang_up, std::memory_order_release);
  if (line.on_the_right_cpu && runs_on(line.reference)) line.result = estimate.result();
  return nullptr;
}

/// The caller starts both threads. One that started the other would allocate, and so leave the host
/// a malloc arena of 64 MB.
cpu_offset measure_one(unsigned reference, unsigned cpu) {
  exchange line{.reference = reference, .cpu = cpu};
  {
    const scoped_service_thread answerer(answer, &line, cpu);
    if (!answerer.has_started()) return {};
    const scoped_service_thread asker(ask, &line, reference);
    if (!asker.has_started()) {
      // Only after the first reply, which would overwrite it.
      (void)line.await_change_from(1);
      line.turn.store(hang_up, std::memory_order_release);
    }
  }
  return line.result;
}

} // namespace

void offset_estimate::add_round_trip(std::uint64_t sent, std::uint64_t replied,
                                     std::uint64_t returned) {
  const std::uint64_t duration = returned - sent;
  if (duration >= quickest_) return;
  quickest_ = duration;
  offset_ = static_cast<std::int64_t>(replied - (sent + duration / 2));
}

cpu_offset offset_estimate::result() const {
  const std::uint64_t uncertainty = quickest_ / 2 + quickest_ % 2;
  const bool is_noise = std::cmp_less_equal(std::abs(offset_), uncertainty);
  return {.ticks = is_noise ? 0 : offset_, .uncertainty = uncertainty, .measured = true};
}

void measure_offsets(const cpu_mask& cpus, std::span<cpu_offset> by_cpu) {
  unsigned reference = 0;
  while (reference < by_cpu.size() && !cpus.has(reference)) ++reference;
  if (reference == by_cpu.size()) return;
  by_cpu[reference].measured = true;
  for (unsigned cpu = reference + 1; cpu < by_cpu.size(); ++cpu)
    if (cpus.has(cpu)) by_cpu[cpu] = measure_one(reference, cpu);
}

} // namespace tscope::clock

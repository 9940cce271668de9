#include "clock/cpu_offsets.hpp"

#include "clock/counter.hpp"
#include "support/futex.hpp"
#include "support/pages.hpp"
#include "support/service_thread.hpp"

#include <bit>
#include <cstdlib>
#include <memory>
#include <utility>

namespace tscope::clock {
namespace {

constexpr unsigned round_trips = 64;
/// On a busy machine a round trip can take a time slice, and a few must do.
constexpr std::uint64_t time_per_cpu_ns = 2'000'000;
constexpr std::uint32_t hang_up = ~0U;
constexpr std::uint32_t absent = hang_up - 1;

/// The asker stores odd turns and the answerer even ones, each with release.
struct alignas(cache_line) exchange {
  futex_word turn{1};
  std::uint64_t replied = 0;
  bool on_the_right_cpu = true;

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

/// A thread on one CPU. It answers the surveyor of a lower rank, and then asks some of higher ones.
struct surveyor {
  exchange line;
  std::span<surveyor> all;
  unsigned cpu = 0;
  /// These two are set by its asker, before that hangs up.
  cpu_offset offset;
  unsigned round = 0;
  std::optional<scoped_service_thread> thread;

  [[nodiscard]] bool is_on_its_cpu() const { return sched_getcpu() == static_cast<int>(cpu); }
};

void answer(surveyor& self) {
  exchange& line = self.line;
  line.on_the_right_cpu = self.is_on_its_cpu();
  for (std::uint32_t turn = 1; turn != hang_up; turn = line.await_change_from(turn + 1)) {
    line.replied = read_counter_in_order();
    line.turn.store(turn + 1, std::memory_order_release);
  }
}

void ask(const surveyor& self, surveyor& other, unsigned round) {
  exchange& line = other.line;
  std::uint32_t turn = line.await_change_from(1);
  if (turn == absent) return;
  offset_estimate estimate;
  const std::uint64_t deadline = system_nanoseconds() + time_per_cpu_ns;
  for (unsigned trip = 0; trip < round_trips && (trip < 4 || system_nanoseconds() < deadline);
       ++trip) {
    const std::uint64_t sent = read_counter_in_order();
    line.turn.store(turn + 1, std::memory_order_release);
    turn = line.await_change_from(turn + 1);
    estimate.add_round_trip(sent, line.replied, read_counter_in_order());
  }
  if (line.on_the_right_cpu && self.is_on_its_cpu())
    other.offset = chained(self.offset, estimate.result());
  other.round = round;
  line.turn.store(hang_up, std::memory_order_release);
}

void* survey(void* argument) {
  auto& self = *static_cast<surveyor*>(argument);
  const auto rank = static_cast<std::size_t>(&self - self.all.data());
  if (rank != 0) answer(self);
  unsigned round = self.round;
  for (std::size_t step = std::bit_ceil(rank + 1); rank + step < self.all.size(); step *= 2)
    ask(self, self.all[rank + step], ++round);
  return nullptr;
}

/// The caller starts every thread. One that started another would allocate, and so leave the host a
/// malloc arena of 64 MB.
std::span<surveyor> start_surveyors(std::span<surveyor> all, std::span<const std::uint16_t> cpus) {
  std::size_t started = 0;
  for (const unsigned cpu : cpus) {
    surveyor& next = all[started];
    next.all = all;
    next.cpu = cpu;
    if (next.thread.emplace(survey, &next, cpu).has_started()) ++started;
  }
  for (surveyor& unused : all.subspan(started)) unused.line.turn = absent;
  return all.first(started);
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

cpu_offset chained(const cpu_offset& base, const cpu_offset& step) {
  if (!base.measured || !step.measured) return {};
  return {base.ticks + step.ticks, base.uncertainty + step.uncertainty, true};
}

std::span<const std::uint16_t> spot_check_of(std::span<const std::uint16_t> cpus,
                                             std::span<std::uint16_t> room) {
  const std::size_t count =
      std::min(2 * static_cast<std::size_t>(std::bit_width(cpus.size())), room.size());
  if (count >= cpus.size()) return cpus;
  for (std::size_t index = 0; index < count; ++index)
    room[index] = cpus[index * (cpus.size() - 1) / (count - 1)];
  return room.first(count);
}

unsigned measure_offsets(std::span<const std::uint16_t> cpus, std::span<cpu_offset> by_cpu) {
  if (cpus.size() == 1) by_cpu[cpus.front()].measured = true;
  const std::size_t size = cpus.size() * sizeof(surveyor);
  char* const pages = cpus.size() > 1 ? map_pages(size) : nullptr;
  if (pages == nullptr) return 0;
  const std::span all(reinterpret_cast<surveyor*>(pages), cpus.size());
  std::ranges::uninitialized_default_construct(all);
  all.front().offset.measured = true;

  unsigned rounds = 0;
  for (surveyor& each : start_surveyors(all, cpus)) {
    each.thread.reset();
    by_cpu[each.cpu] = each.offset;
    rounds = std::max(rounds, each.round);
  }
  std::ranges::destroy(all);
  direct::munmap(pages, size);
  return rounds;
}

} // namespace tscope::clock

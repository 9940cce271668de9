#include "clock/conversion.hpp"
#include "clock/cpu_offsets.hpp"
#include "support/cpu_mask.hpp"
#include "tests/support/checks.hpp"

#include <cmath>
#include <csignal>
#include <numeric>

// Test files compile as one, and the clock's names must not reach the others.
namespace clock_test {

using namespace tscope::testing;
using namespace tscope::clock;

namespace {

/// A counter of 2.5 GHz whose reading is `error_ticks` off.
sample at_second(double seconds, std::int64_t error_ticks = 0) {
  return {
      static_cast<std::uint64_t>(1'000'000'000'000 + std::llround(seconds * 2.5e9) + error_ticks),
      static_cast<std::uint64_t>(std::llround((7 + seconds) * 1e9))};
}

std::int64_t error_at(const conversion& clock, double seconds) {
  return static_cast<std::int64_t>(clock.current().at(at_second(seconds).ticks)) -
         std::llround(seconds * 1e9);
}

void check_keeps_pace(const loaded_log& log) {
  const auto messages = log.all(id_of("message"));
  const auto system_time = [&](std::size_t index) { return std::stod(log.messages().at(index)); };
  // Each stamp lies between the system time in its own message and that in the next.
  const auto logged = static_cast<double>(messages.at(2).time - messages.at(0).time);
  CHECK(logged > 0.995 * (system_time(2) - system_time(1)));
  CHECK(logged < 1.005 * (system_time(3) - system_time(0)));
}

bool skips_unless_tsc_can_trap() {
  const std::string library = built("tests/libskewed-tsc.so");
  return skips(!std::filesystem::exists(library), "it needs x86-64") ||
         skips(scratch().run({"true"}, {"LD_PRELOAD=" + library}).status == 98,
               "the kernel does not let rdtsc trap");
}

} // namespace

TEST_SUITE_BEGIN("clock");

TEST_CASE("the quickest round trip gives the offset") {
  offset_estimate estimate;
  estimate.add_round_trip(1000, 900'000, 9000);
  estimate.add_round_trip(10'000, 510'200, 10'400);
  estimate.add_round_trip(20'000, 700'000, 21'000);
  CHECK(estimate.result().ticks == 500'000);
  CHECK(estimate.result().uncertainty == 200);
}

TEST_CASE("an offset within half the round trip is zero") {
  for (const auto& [replied, expected] :
       {std::pair{10'000, 0}, {10'400, 0}, {10'401, 201}, {9999, -201}}) {
    offset_estimate estimate;
    estimate.add_round_trip(10'000, static_cast<std::uint64_t>(replied), 10'400);
    CHECK(estimate.result().ticks == expected);
  }
}

TEST_CASE("a rate that starts wrong is refined without a jump") {
  conversion clock(at_second(0), at_second(0.001, 250));
  CHECK(std::abs(error_at(clock, 10)) > 900'000);
  for (int tick = 1; tick <= 200; ++tick) {
    const sample now = at_second(tick * 0.05, tick % 2 == 0 ? 50 : -50);
    const std::uint64_t before = clock.current().at(now.ticks);
    clock.refine(now);
    REQUIRE(clock.current().at(now.ticks) == before);
  }
  CHECK(std::abs(error_at(clock, 10)) < 100);
  CHECK(std::abs(static_cast<double>(clock.ticks_per_second()) - 2.5e9) < 25);
}

TEST_CASE("a step in either clock does not become a rate") {
  for (const std::int64_t step : {500'000'000'000, -900'000'000'000}) {
    conversion clock(at_second(0), at_second(0.001));
    clock.refine(at_second(1));
    for (const double seconds : {2.0, 3.0}) clock.refine(at_second(seconds, step));
    CHECK(clock.ticks_per_second() == 2'500'000'000);
    CHECK(clock.current().at(at_second(3, step).ticks) >= 2'999'999'000);
  }
}

TEST_CASE("logged time keeps pace with the system clock, where that is its source") {
  const traced_run run(scenario("timed_sleep"), {"TSCOPE_CLOCK=monotonic"});
  check_keeps_pace(run.log);
  CHECK(run.log.texts(id_of("clock")).at(0) == "monotonic");
}

TEST_CASE("logged time keeps pace with the system clock by a measured rate" * real_timing()) {
  check_keeps_pace(traced_run(scenario("timed_sleep"), {"TSCOPE_CLOCK=auto"}).log);
}

TEST_CASE("cause precedes effect with one CPU 1.6 s ahead or behind") {
  if (skips_unless_tsc_can_trap()) return;
  if (skips(tscope::cpu_mask::of_this_thread().count() < 2, "it needs two CPUs")) return;
  unsigned second_cpu = 0;
  for (int found = 0; (found += tscope::cpu_mask::of_this_thread().has(second_cpu) ? 1 : 0) < 2;)
    ++second_cpu;

  for (const long skew : {1'600'000'000L, -1'600'000'000L}) {
    const strings skewed{"LD_PRELOAD=" + built("tests/libskewed-tsc.so"), "TSCOPE_CLOCK=tsc",
                         fmt::format("SKEWED_CPU={}", second_cpu), fmt::format("SKEW_NS={}", skew)};
    for (const std::string pinning : {"pinned", "unpinned"}) {
      CAPTURE(skew);
      CAPTURE(pinning);
      const traced_run run(scenario("ping_pong", {pinning, "200"}), skewed);
      check_valid(run.log);
      const event offset = run.log.all(id_of("cpu_offset")).at(1);
      CHECK(std::abs(static_cast<long>(get<"cpu_offset", "offset_ticks">(offset)) - skew) <=
            get<"cpu_offset", "uncertainty_ticks">(offset));
      // No edge orders messages, and on a busy machine the uncertainty can exceed their distance.
      const strings numbers = run.log.messages();
      REQUIRE(std::ranges::is_permutation(numbers, numbers_below(200)));
      std::array<std::uint64_t, 200> times{};
      auto number = numbers.begin();
      for (const event& each : run.log.all(id_of("message")))
        times.at(std::stoul(*number++)) = each.time;
      for (std::size_t next = 1; next < times.size(); ++next)
        CHECK(times[next] + get<"cpu_offset", "uncertainty_ticks">(offset) > times[next - 1]);
      // Order alone could also come from jumping ahead with the fast CPU.
      CHECK(static_cast<double>(run.log.events().back().time) < 1.01e9 * run.result.seconds);

      strings variables = skewed;
      variables.insert(variables.end(), {"TSCOPE_ENGINES=2",
                                         pinning == "pinned" ? "TSCOPE_PIN=on" : "TSCOPE_PIN=off"});
      check_valid(traced_run(scenario("scope_across_suspension"), variables).log);
    }
  }
}

TEST_CASE("a survey of many CPUs takes a logarithmic number of rounds, and skips absent ones") {
  std::vector<std::uint16_t> real;
  for (std::uint16_t cpu = 0; cpu < 4000; ++cpu)
    if (tscope::cpu_mask::of_this_thread().has(cpu)) real.push_back(cpu);
  constexpr std::uint16_t no_such_cpu = 4095;
  for (const auto& [count, rounds] : {std::pair{2U, 1U}, {5U, 3U}, {16U, 4U}, {17U, 5U}}) {
    CAPTURE(count);
    std::vector<std::uint16_t> cpus(count);
    for (std::size_t index = 0; index < count; ++index) cpus[index] = real[index % real.size()];
    cpus.insert(cpus.begin() + 1, no_such_cpu);
    std::vector<cpu_offset> offsets(4096);
    CHECK(measure_offsets(cpus, offsets) == rounds);
    for (const std::uint16_t cpu : cpus) CHECK(offsets[cpu].measured == (cpu != no_such_cpu));
  }
}

TEST_CASE("a spot check spans all CPUs, and grows with their logarithm") {
  for (const auto& [count, chosen] :
       {std::pair{1U, 1U}, {8U, 8U}, {9U, 8U}, {64U, 14U}, {256U, 18U}, {4096U, 26U}}) {
    CAPTURE(count);
    std::vector<std::uint16_t> cpus(count);
    std::iota(cpus.begin(), cpus.end(), 3);
    std::array<std::uint16_t, 32> room{};
    const auto few = spot_check_of(cpus, room);
    REQUIRE(few.size() == chosen);
    CHECK(few.front() == cpus.front());
    CHECK(few.back() == cpus.back());
    for (std::size_t index = 1; index < few.size(); ++index) {
      CHECK(few[index] > few[index - 1]);
      CHECK(static_cast<unsigned>(few[index] - few[index - 1]) <= count / (chosen - 1) + 1);
    }
  }
}

TEST_CASE("offsets and their uncertainties add up along a chain of CPUs") {
  const cpu_offset both = chained({500, 20, true}, {-800, 30, true});
  CHECK(both.ticks == -300);
  CHECK(both.uncertainty == 50);
  CHECK_FALSE(chained({}, {-800, 30, true}).measured);
}

TEST_CASE("the monotonic clock never reads the TSC") {
  if (skips_unless_tsc_can_trap()) return;
  const auto signal_with = [](const std::string& clock) {
    return scratch()
        .run(scenario("fib", {"12"}), {"LD_PRELOAD=" + built("tests/libskewed-tsc.so"),
                                       "FORBID_TSC=1", "TSCOPE_CLOCK=" + clock})
        .signal;
  };
  CHECK(signal_with("monotonic") == 0);
  CHECK(signal_with("tsc") == SIGSEGV);
}

TEST_SUITE_END();

} // namespace clock_test

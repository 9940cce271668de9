// Ranks' clocks against each other, for made-up meetings with exact times.
#include "format/append.hpp"
#include "tests/support/tool_checks.hpp"
#include "tests/support/whole_log.hpp"

#include <random>

using namespace tscope::testing;

namespace {

struct simulated_rank {
  std::uint32_t rank = 0;
  /// Of its wall clock, in milliseconds.
  std::int64_t clock_error = 0;
  /// How long it waits at each meeting, and by how much at most it returns late.
  std::uint64_t wait = 0;
  std::uint64_t jitter = 20'000;
  unsigned meetings = 20;

  [[nodiscard]] std::string log() const {
    using namespace tscope::eventlog;
    constexpr std::uint64_t period = 100'000'000;
    const auto start = static_cast<std::uint64_t>(1'000'000'000'000 + clock_error * 1'000'000);
    std::string of_process;
    append<"wall_clock">(of_process, 0, 0U, start / 1'000'000'000, start % 1'000'000'000);
    std::string events;
    append<"context_create">(events, 0, 1U);
    append<"context_run">(events, 0, 1U);
    append<"mpi_rank">(events, 0, 1U, rank);
    std::mt19937 random(rank);
    for (std::uint64_t number = 1; number <= meetings; ++number) {
      append<"mpi_meeting">(events, number * period - wait, number);
      append<"context_stop">(events, number * period - wait, 1U, stop_status::blocked,
                             first_mpi_detail + static_cast<unsigned>(mpi_call::barrier));
      append<"context_run">(events, number * period + 1 + random() % jitter, 1U);
    }
    append<"context_stop">(events, (meetings + 1) * period, 1U, stop_status::finished,
                           stop_detail::none);
    return whole_log({{no_engine, of_process}, {0, events}}, (meetings + 1) * period);
  }
};

/// What ts-merge says, and then the merged log's length in milliseconds.
std::string merging(const simulated_rank& first, const simulated_rank& second) {
  const workbench bench(first.log(), "first");
  write_file(bench / "second", second.log());
  const std::string said = bench.out("ts-merge -o log first second 2>&1");
  return said + bench.figures(".elapsed_ns / 1e6 | round");
}

} // namespace

TEST_SUITE_BEGIN("rank-clocks");

TEST_CASE("a clock that is 50 ms off either way is set right, whichever rank is the late one") {
  for (const std::int64_t error : {50, -50})
    for (const bool is_first_late : {true, false}) {
      constexpr std::uint64_t long_wait = 80'000'000;
      const std::string said =
          merging({.wait = is_first_late ? 0 : long_wait},
                  {.rank = 1, .clock_error = error, .wait = is_first_late ? long_wait : 0});
      CAPTURE(said);
      CHECK(
          contains(said, error > 0 ? "was 50 ms ahead of rank 0's" : "was 50 ms behind rank 0's"));
      CHECK(said.ends_with(" us\n2100"));
    }
}

TEST_CASE("clocks that agree are left alone, though a rank returns late") {
  CHECK(merging({}, {.rank = 1, .jitter = 5'000'000}) == "2100");
}

TEST_CASE("of many meetings, both keep the same few") {
  const std::string said =
      merging({.meetings = 3000}, {.rank = 1, .clock_error = 7, .meetings = 1000});
  CHECK(contains(said, "by the ends of 31 barriers, rank 1's clock was 7 ms ahead"));
}

TEST_CASE("4,096 ranks merge under the usual limit on open files" * large_log()) {
  const workbench bench;
  for (std::uint32_t rank = 0; rank < 4096; ++rank)
    write_file(bench / fmt::format("rank.{}", rank),
               simulated_rank{.rank = rank, .meetings = 2}.log());
  CHECK(contains(bench.out("ulimit -n 1024; ts-merge -o log rank.* 2>&1"),
                 "some 512 of these 4096 inputs"));
  CHECK(bench.figures(".ranks | length") == "4096");
}

TEST_SUITE_END();

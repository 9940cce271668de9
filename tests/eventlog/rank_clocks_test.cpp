// The logs of made-up MPI jobs with exact times: their clocks against each other, and their paths.
#include "format/append.hpp"
#include "tests/support/tool_checks.hpp"
#include "tests/support/whole_log.hpp"

#include <random>

using namespace tscope::testing;

namespace {

using namespace tscope::eventlog;

constexpr std::uint64_t millisecond = 1'000'000;

struct simulated_rank {
  /// Of its wall clock, and of its rate, which wobbles by that many nanoseconds too.
  std::int64_t clock_error = 0;
  double drift = 0;
  double wobble = 0;
  /// The true time, and the longest chain of work that leads there.
  std::uint64_t now = 0;
  std::uint64_t chain = 0;
  std::string events{};

  template <literal Name, class... Values> void put(const Values&... values) {
    append<Name>(events, by_own_clock(), values...);
  }

  [[nodiscard]] std::uint64_t by_own_clock() const {
    const auto time = static_cast<double>(now);
    return static_cast<std::uint64_t>(time * (1 + drift) + wobble * (1 - std::cos(time / 2e7)));
  }

  void work(std::uint64_t time) {
    now += time;
    chain += time;
  }

  void stop_in(mpi_call call, stop_status status = stop_status::foreign_call) {
    put<"context_stop">(1U, status, first_mpi_detail + static_cast<unsigned>(call));
  }

  void return_at(std::uint64_t time, std::uint64_t message, unsigned flags) {
    now = std::max(now + 100, time);
    put<"mpi_done">(message, flags);
    put<"context_run">(1U);
  }
};

class simulated_job {
public:
  explicit simulated_job(std::vector<simulated_rank> all) : ranks(std::move(all)) {
    for (std::uint32_t number = 0; simulated_rank & each : ranks) {
      each.put<"context_create">(1U);
      each.put<"context_run">(1U);
      each.put<"mpi_rank">(1U, number++);
    }
  }

  void send(simulated_rank& from, simulated_rank& to) {
    const std::uint64_t message = ++messages_;
    from.stop_in(mpi_call_named("MPI_Send"));
    from.put<"mpi_post">(message, 2U, with_data);
    to.stop_in(mpi_call_named("MPI_Recv"));
    to.put<"mpi_post">(message, 2U, 0U);
    to.return_at(from.now + latency, message, with_data);
    to.chain = std::max(from.chain, to.chain);
    from.return_at(0, message, 0);
  }

  /// Of every `step`th rank, from `first` on.
  void meet(std::size_t first = 0, std::size_t step = 1) {
    const std::uint64_t message = ++messages_;
    std::uint64_t last = 0;
    std::uint64_t chain = 0;
    for (std::size_t each = first; each < ranks.size(); each += step) {
      ranks[each].stop_in(mpi_call_named("MPI_Allreduce"));
      ranks[each].put<"mpi_post">(message, (ranks.size() - first + step - 1) / step, with_data);
      last = std::max(ranks[each].now, last);
      chain = std::max(ranks[each].chain, chain);
    }
    for (std::size_t each = first; each < ranks.size(); each += step) {
      ranks[each].return_at(last + latency, message, with_data);
      ranks[each].chain = chain;
    }
  }

  /// Gives what ts-merge says.
  std::string merge(const workbench& bench) {
    std::vector declared(own_declarations().begin(), own_declarations().end());
    declared.push_back(declaration_of(type_named("mpi_meeting")));
    for (std::size_t number = 0; simulated_rank & each : ranks) {
      const auto start = static_cast<std::uint64_t>(1'000'000'000'000 + each.clock_error);
      std::string of_process;
      append<"wall_clock">(of_process, 0, 0U, start / 1'000'000'000, start % 1'000'000'000);
      append<"runtime_name">(of_process, 0, 0U, std::string("tscope"));
      each.put<"context_stop">(1U, stop_status::finished, stop_detail::none);
      write_file(
          bench / fmt::format("rank.{}", number++),
          whole_log({{no_engine, of_process}, {0, each.events}}, each.by_own_clock(), declared));
    }
    return bench.out("ulimit -n 1024; ts-merge -o log rank.* 2>&1");
  }

  [[nodiscard]] double span() const {
    return static_cast<double>(std::ranges::max(ranks, {}, &simulated_rank::chain).chain);
  }

  std::vector<simulated_rank> ranks;
  std::uint64_t latency = 2000;

private:
  std::uint64_t messages_ = 0;
};

simulated_job random_job(unsigned seed, bool has_wrong_clocks) {
  std::mt19937 random(seed);
  std::vector<simulated_rank> ranks(2 + random() % 5);
  for (simulated_rank& each : ranks)
    if (has_wrong_clocks)
      each = {static_cast<std::int64_t>(random() % (100 * millisecond)),
              static_cast<double>(random() % 100) * 1e-6, static_cast<double>(random() % 5000)};
  simulated_job job(ranks);
  job.meet();
  for (int step = 0; step < 600; ++step) {
    const std::size_t from = random() % ranks.size();
    job.ranks[from].work(1000 + random() % millisecond);
    if (random() % 10 == 0)
      job.meet(random() % 2, 1 + random() % 2);
    else
      job.send(job.ranks[from],
               job.ranks[(from + 1 + random() % (ranks.size() - 1)) % ranks.size()]);
  }
  return job;
}

/// In each round, one works for 100 ms and the other for a fifth of that.
std::string merging_barriers(std::int64_t clock_error, bool is_first_late) {
  const workbench bench;
  simulated_job job({{}, {.clock_error = clock_error}});
  for (int round = 0; round < 20; ++round) {
    job.ranks[0].work((is_first_late ? 100 : 20) * millisecond);
    job.ranks[1].work((is_first_late ? 20 : 100) * millisecond);
    job.meet();
  }
  const std::string said = job.merge(bench);
  return said + bench.figures(".elapsed_ns / 1e6 | round");
}

} // namespace

TEST_SUITE_BEGIN("rank-clocks");

TEST_CASE("the span of a random program of messages is what a plain calculation gives") {
  for (unsigned seed = 1; seed <= 12; ++seed) {
    CAPTURE(seed);
    const bool has_wrong_clocks = seed % 2 == 0;
    const workbench bench;
    simulated_job job = random_job(seed, has_wrong_clocks);
    CHECK(job.merge(bench).empty() != has_wrong_clocks);
    CHECK(std::stod(bench.figures(".span_ns")) ==
          doctest::Approx(job.span()).epsilon(has_wrong_clocks ? 0.01 : 1e-9));
    // No message has arrived before it was sent.
    CHECK(bench.figures("all(.ranks[]; .in_mpi_ns == .for_others_ns + .in_transfer_ns)") == "true");
  }
}

TEST_CASE("a clock that is 50 ms off either way is set right, whichever rank is the late one") {
  for (const std::int64_t error : {50, -50})
    for (const bool is_first_late : {true, false}) {
      const std::string said = merging_barriers(error * 1'000'000, is_first_late);
      CAPTURE(said);
      CHECK(
          contains(said, error > 0 ? "was 50 ms ahead of rank 0's" : "was 50 ms behind rank 0's"));
      CHECK(said.ends_with("\n2000"));
    }
  CHECK(merging_barriers(0, true) == "2000");
}

TEST_CASE("messages alone bound a clock's error and its drift") {
  simulated_job job({{}, {.clock_error = 7'000'000, .drift = 80e-6}});
  for (std::size_t turn = 0; turn < 100; ++turn) {
    job.ranks[turn % 2].work(10 * millisecond);
    job.send(job.ranks[turn % 2], job.ranks[1 - turn % 2]);
  }
  CHECK(job.merge(workbench()) == "ts-merge: by 50 messages, rank 1's clock was 7 ms ahead of rank "
                                  "0's and ran 80 ppm fast; now it is right to within 2 us\n");
}

TEST_CASE("a late sender is told from a slow transfer") {
  const auto first_finding = [](std::uint64_t latency) {
    const workbench bench;
    simulated_job job({{}, {}});
    job.latency = latency;
    for (std::size_t turn = 0; turn < 100; ++turn) {
      job.ranks[turn % 2].work(millisecond);
      if (latency > millisecond) job.ranks[1 - turn % 2].work(millisecond);
      latency > millisecond ? job.meet() : job.send(job.ranks[turn % 2], job.ranks[1 - turn % 2]);
    }
    job.merge(bench);
    return bench.figures(
        R"(.findings[0].kind, (.ranks[0] | .for_others_ns, .in_transfer_ns | . / 1e7 | round))");
  };
  CHECK(first_finding(2000) == "late_sender 5 0");
  CHECK(first_finding(2 * millisecond) == "communication 0 20");
}

TEST_CASE("the meetings of format 2 are still edges, and still set the clocks") {
  const workbench bench;
  simulated_job job({{}, {.clock_error = 3'000'000}});
  for (std::uint64_t number = 1; number <= 10; ++number) {
    job.ranks[number % 2].work(10 * millisecond);
    for (simulated_rank& each : job.ranks) {
      each.put<"mpi_meeting">(number);
      each.stop_in(mpi_call_named("MPI_Barrier"), stop_status::blocked);
      each.now = number * (10 * millisecond + 1000);
      each.put<"context_run">(1U);
    }
  }
  CHECK(contains(job.merge(bench), "was 3 ms ahead"));
  CHECK(bench.figures(".span_ns / 1e6 | round") == "100");
}

TEST_CASE("4,096 ranks merge under the usual limit on open files" * large_log()) {
  const workbench bench;
  simulated_job job{std::vector<simulated_rank>(4096)};
  job.meet();
  CHECK(contains(job.merge(bench), "some 512 of these 4096 inputs"));
  CHECK(bench.figures(".ranks | length") == "4096");
}

TEST_SUITE_END();

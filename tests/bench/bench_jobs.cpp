// Programs of several processes: MPI's ranks, and a database server.
#include "format/append.hpp"
#include "format/hash.hpp"
#include "tests/bench/measure.hpp"
#include "tests/support/mpi_libraries.hpp"
#include "tests/support/whole_log.hpp"

#include <fmt/format.h>

#include <chrono>
#include <fstream>

namespace tscope::bench {
namespace {

using namespace eventlog;

/// In each step it works, sends to the next rank and receives from the one before.
std::string log_of_rank(std::uint32_t rank, std::uint32_t ranks, std::uint64_t steps) {
  constexpr std::uint64_t period = 100'000;
  std::string of_process;
  append<"wall_clock">(of_process, 0, 0U, 1000U, 10'000 * (rank % 7));
  append<"runtime_name">(of_process, 0, 0U, std::string("tscope"));
  std::string events;
  append<"context_create">(events, 0, 1U);
  append<"context_run">(events, 0, 1U);
  append<"mpi_rank">(events, 0, 1U, rank);
  for (std::uint64_t step = 1; step <= steps; ++step) {
    const std::uint64_t arrival = step * period - 1000 - mixed(step, rank) % (period / 2);
    const std::uint64_t sent = mixed(rank, step);
    const std::uint64_t received = mixed((rank + ranks - 1) % ranks, step);
    append<"context_stop">(events, arrival, 1U, stop_status::foreign_call,
                           first_mpi_detail +
                               static_cast<unsigned>(mpi_call_named("MPI_Sendrecv")));
    append<"mpi_post">(events, arrival, sent, 2U, with_data);
    append<"mpi_post">(events, arrival, received, 2U, 0U);
    append<"mpi_done">(events, step * period, received, with_data);
    append<"mpi_done">(events, step * period, sent, 0U);
    append<"context_run">(events, step * period, 1U);
  }
  append<"context_stop">(events, (steps + 1) * period, 1U, stop_status::finished,
                         stop_detail::none);
  return testing::whole_log({{no_engine, of_process}, {0, events}}, (steps + 1) * period);
}

void many_ranks() {
  constexpr std::uint32_t ranks = 4096;
  std::map<std::string, double> of_shortest;
  for (const std::uint64_t steps : {250U, 1000U, 2000U}) {
    const testing::scratch folder;
    strings merging{tool("ts-merge"), "-o", "all"};
    for (std::uint32_t rank = 0; rank < ranks; ++rank)
      std::ofstream(folder / merging.emplace_back(std::to_string(rank)))
          << log_of_rank(rank, ranks, steps);
    const auto events = static_cast<double>(6 * steps * ranks);
    for (const auto& [name, command] :
         {std::pair{"ts-merge", merging}, {"ts-stat", {tool("ts-stat"), "all"}}}) {
      const auto start = std::chrono::steady_clock::now();
      const long megabytes = run_checked(folder, command).peak_kib / 1000;
      const std::chrono::duration<double, std::nano> time =
          std::chrono::steady_clock::now() - start;
      const double each = time.count() / events;
      const double at_first = of_shortest.try_emplace(name, each).first->second;
      report_figure(fmt::format("{} of 4,096 ranks, {:.0f} M events", name, events / 1e6),
                    fmt::format("{:.0f} ns an event, {} MB", each, megabytes), "linear, in 1 GB",
                    each <= 1.5 * at_first && megabytes <= 1000);
    }
  }
}

} // namespace

void bench_mpi() {
  for (const testing::mpi_library& library : testing::mpi_libraries) {
    const testing::scratch folder;
    const std::string program = folder / "job";
    run_checked(folder, {std::string("mpicc.") + library.suffix, "-O2", "-fopenmp", "-o", program,
                         testing::source("tests/programs/mpi_job.c")});
    const auto ping_pong = [&](const std::string& wrapper) {
      return printed_by({"sh", "-c", library.launcher(2) + wrapper + program + " ping-pong"});
    };
    const comparison cost = compare(ping_pong(tool("ts-record") + " -o %r "), ping_pong(""));
    report_figure(fmt::format("A send and a receive on {}", library.suffix),
                  fmt::format("{:.0f} ns, untraced {:.0f}", cost.ours, cost.peer),
                  "100 ns more for each", cost.ours - cost.peer <= 200);
  }
  many_ranks();
}

void bench_postgres() {
  const testing::scratch folder;
  const auto run = [&](const std::string& way, const std::string& load) {
    return run_checked(folder,
                       {testing::source("tests/bench/postgres"), tool("ts-record"), way, load})
        .out;
  };
  for (const std::string way : {"started", "attached"}) {
    for (const std::string load : {"hot", "apart", "select"}) {
      const comparison rate = compare([&] { return std::stod(run(way, load)); },
                                      [&] { return std::stod(run("plain", load)); }, 5);
      report_figure(fmt::format("PostgreSQL, {}, load {}", way, load),
                    fmt::format("{:.2f} x ({:.2f} to {:.2f}) of {:.0f} a second", rate.ratio,
                                rate.least_ratio, rate.most_ratio, rate.peer),
                    "0.95 x", rate.ratio >= 0.95);
      if (load == "select") continue;
      const std::string finding =
          run_checked(folder,
                      {"sh", "-c", tool("ts-stat") + " --json log | jq -j '.findings[0].kind'"})
              .out;
      report_figure("  Its first finding", finding, load == "hot" ? "turns" : "not turns",
                    (finding == "turns") == (load == "hot"));
    }
  }
}

} // namespace tscope::bench

#include "tests/support/checks.hpp"

#include <sstream>

using namespace tscope::testing;

namespace {

constexpr std::size_t leaves = 400;

/// Each leaf's message is there once, and each thread's are in order.
void check_messages(const loaded_log& log) {
  std::vector<int> seen(leaves);
  std::map<int, int> next_of_thread;
  for (const std::string& message : log.messages()) {
    std::size_t leaf = 0;
    int thread = 0;
    int count = 0;
    std::istringstream(message) >> leaf >> thread >> count;
    ++seen.at(leaf);
    REQUIRE(count == next_of_thread[thread]++);
  }
  CHECK(seen == std::vector(leaves, 1));
}

void check_seed(unsigned seed) {
  CAPTURE(seed);
  const bool drops = seed % 4 == 2;
  const bool pauses = seed % 4 == 3;
  const traced_run run(scenario("stress", {std::to_string(seed), std::to_string(leaves),
                                           pauses ? "pausing" : "steady"}),
                       {fmt::format("TSCOPE_ENGINES={}", 2 + seed % 7),
                        fmt::format("TSCOPE_BUFFER={}K", 4 + seed % 5),
                        drops ? "TSCOPE_ON_FULL=drop" : "TSCOPE_ON_FULL=wait",
                        seed % 3 == 0 ? "TSCOPE_CLOCK=monotonic" : "TSCOPE_CLOCK=auto"});
  const loaded_log& log = run.log;
  check_valid(log);
  const auto counters = log.final_counters();
  CHECK(counters.converted + counters.fizzled == counters.created);
  if (drops || pauses) return;
  check_messages(log);
  CHECK(log.count(id_of("spark_create")) == counters.created);
  CHECK(log.count(id_of("spark_run")) + log.count(id_of("spark_steal")) +
            log.count(id_of("spark_fizzle")) ==
        counters.created);
  CHECK(log.count(id_of("conjunction_begin")) == log.count(id_of("conjunction_end")));
}

} // namespace

TEST_SUITE_BEGIN("stress");

// STRESS_SECONDS makes it go on through further seeds for that long.
TEST_CASE("random graphs run each spark once and log each event once, in order") {
  const char* seconds = std::getenv("STRESS_SECONDS");
  const auto deadline = std::chrono::steady_clock::now() +
                        std::chrono::seconds(seconds != nullptr ? std::stoi(seconds) : 0);
  unsigned seed = 0;
  for (; seed < 12 || std::chrono::steady_clock::now() < deadline; ++seed) check_seed(seed);
  if (seconds != nullptr) MESSAGE(seed, " seeds");
}

TEST_SUITE_END();

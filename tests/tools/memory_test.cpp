// These cannot run under AddressSanitizer, which needs more memory than the limits allow.
// Cases of other files that are marked `large_log()` run with them.
#include "tests/support/simulated_run.hpp"
#include "tests/support/tool_checks.hpp"

using namespace tscope::testing;

TEST_SUITE_BEGIN("memory");

TEST_CASE("ts-stat's does not grow with the log") {
  const workbench bench;
  bench.out("TSCOPE_OUTPUT=log scenarios fib 28; ulimit -d 40000; ts-stat log");
}

TEST_CASE("nor with the futures that are alive times the sites that lead to them") {
  const simulated_run run([](strand& self) {
    for (std::uint64_t future = 1; future <= 20'000; ++future)
      self.scope("column " + std::to_string(future % 2000), [&](strand& in) {
        in.work(10);
        in.set(future);
      });
  });
  CHECK(workbench(run.bytes()).out("ulimit -d 40000; ts-stat --json log | jq .span_ns") ==
        "200000\n");
}

TEST_SUITE_END();

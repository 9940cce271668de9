// Tests that cannot run here, and those that only the benchmarks run.
#pragma once

#include <doctest/doctest.h>

#include <string>

namespace tscope::testing {

/// If `is_so`, the running test counts as skipped for that reason, unless the rest of it fails.
/// As in `if (skips(geteuid() != 0, "it needs root")) return;`.
bool skips(bool is_so, const std::string& reason);

/// Marks a comparison with real timing, which holds only on an idle machine. `./dev bench timing`
/// runs these, and `./dev test` does not. As in `TEST_CASE("..." * real_timing())`.
inline doctest::test_suite real_timing() {
  return {"timing"};
}

} // namespace tscope::testing

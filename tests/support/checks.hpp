// Assertions on logs, by our own reader and by the real ones.
#pragma once

#include "tests/support/loaded_log.hpp"
#include "tests/support/skipping.hpp"

#include <ostream>

template <> struct doctest::StringMaker<tscope::testing::strings> {
  static String convert(const tscope::testing::strings& lines) {
    std::string joined;
    for (const std::string& line : lines) joined += "\n    " + line.substr(0, 200);
    return joined.substr(0, 6000).c_str();
  }
};

namespace tscope::testing {

/// Marks a case of a quick suite whose log is too large for unoptimised tools. It runs with the
/// suite `memory` instead. As in `TEST_CASE("..." * large_log())`.
inline doctest::test_suite large_log() {
  return {"memory"};
}

/// Marks a case that needs ts-record's hooks, in a suite that also runs under a sanitizer. Both
/// stand in front of the same functions, so it runs with the suite `ts-record` instead.
inline doctest::test_suite with_hooks() {
  return {"ts-record"};
}

/// `skips` if the program is not installed.
bool skips_without(const std::string& program);
bool skips_without_threadscope();

/// Whole, and without findings.
void check_sound(const loaded_log& log);

/// The lines of `ghc-events show` that are events. The caller skips if that is not installed.
strings ghc_events_lines(const std::string& path);

/// The same by ts-check, and ghc-events shows exactly its events, and calls it valid in all five
/// modes. Without ghc-events, that part is skipped.
void check_valid(const loaded_log& log);

void check_opens_in_threadscope(const std::string& path);

strings scenario(const std::string& name, const strings& arguments = {});

/// A scenario that must exit with status 0, and the one log that it wrote.
class traced_run {
public:
  explicit traced_run(const strings& command, const strings& variables = {});

  scratch folder;
  outcome result;
  loaded_log log;
};

/// Fails unless standard error has exactly one line, which holds every part.
void check_one_warning(const outcome& result, const strings& parts);

/// "0", "1" and so on.
strings numbers_below(std::size_t count);

} // namespace tscope::testing

// Running the ts-* commands on logs.
#pragma once

#include "tests/support/checks.hpp"
#include "tests/support/log_builder.hpp"

namespace tscope::testing {

/// A scratch folder whose shell finds the commands.
class workbench : public scratch {
public:
  /// Saves the log under `name`.
  explicit workbench(const std::string& bytes = "", const std::string& name = "log") {
    write_file(*this / name, bytes);
  }

  outcome sh(const std::string& script) const {
    return shell(script, {"PATH=" + built("tools") + ":" + built("tests") + ":" +
                              std::getenv("PATH") + ":" + built("examples"),
                          "LC_ALL=C.UTF-8", "XDG_CACHE_HOME=" + *this / "cache"});
  }

  /// The output of a script that must succeed.
  std::string out(const std::string& script) const {
    const outcome result = sh(script);
    INFO(script, "\n", result.out.substr(0, 1000), result.err);
    REQUIRE(result.status == 0);
    return result.out;
  }

  strings lines(const std::string& script) const { return lines_of(out(script)); }

  /// Each event as "engine name fields", with single spaces.
  strings story(const std::string& arguments) const {
    return lines("ts-dump " + arguments + " | cut -c16- | tr -s ' ' | cut -c2-");
  }

  /// The values that a jq filter takes from `ts-stat --json`, with spaces between.
  std::string figures(const std::string& filter, const std::string& arguments = "log") const {
    return lines("ts-stat --json " + arguments + " | jq -r '[" + filter +
                 "] | map(tostring) | join(\" \")'")
        .at(0);
  }

  /// The span of a real run is exact, unless the machine kept its threads off their CPUs. Then it
  /// is approximate, and a caveat says so.
  void check_span_is_exact(const std::string& name) const {
    const bool was_held_up = contains(figures(".caveats[]", name), "off their CPUs");
    CHECK(figures(".span_is", name) == (was_held_up ? "approximate" : "exact"));
  }

  /// A log that a command wrote, having checked it by every validator.
  loaded_log valid(const std::string& name) const {
    CAPTURE(name);
    loaded_log log(*this / name);
    check_valid(log);
    return log;
  }
};

/// The command for a script of tests/browser and its arguments. Selenium is in the system's Python.
inline std::string in_python(const std::string& script) {
  return "/usr/bin/python3 -B " + source("tests/browser/") + script;
}

/// Events by their ids and payloads, for `log_builder`.
inline std::string stop(std::uint32_t context, std::uint16_t status = 3) {
  return be(4, context) + be(2, status) + be(4, 0);
}

/// As "file:line", the first line of a test program that holds `text`.
inline std::string line_with(const std::string& program, const std::string& text) {
  const strings lines = lines_of(read_file(source("tests/programs/" + program)));
  const auto found =
      std::ranges::find_if(lines, [&](const std::string& each) { return contains(each, text); });
  REQUIRE(found != lines.end());
  return program + ":" + std::to_string(found - lines.begin() + 1);
}

/// How many contexts stop with this detail.
inline std::ptrdiff_t stops_for(const loaded_log& log, eventlog::stop_detail why) {
  return std::ranges::count(log.all(id_of("context_stop")), static_cast<unsigned>(why),
                            get<"context_stop", "detail">);
}

/// The folder of real logs that TSCOPE_REAL_LOGS names, or else the one beside the checkout.
inline std::filesystem::path real_logs() {
  const char* chosen = std::getenv("TSCOPE_REAL_LOGS");
  return chosen != nullptr ? chosen : source("../shared/eventlogs");
}

inline bool skips_without_real_logs() {
  return skips(!std::filesystem::exists(real_logs() / "ghc-events"),
               "TSCOPE_REAL_LOGS names no logs of other runtimes");
}

} // namespace tscope::testing

// Running the ts-* commands on logs.
#pragma once

#include "checks.hpp"
#include "log_builder.hpp"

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
                          "LC_ALL=C.UTF-8"});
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

  /// A log that a command wrote, having checked it by every validator.
  loaded_log valid(const std::string& name) const {
    CAPTURE(name);
    loaded_log log(*this / name);
    check_valid(log);
    return log;
  }
};

/// Events by their ids and payloads, for `log_builder`.
inline std::string stop(std::uint32_t context, std::uint16_t status = 3) {
  return be(4, context) + be(2, status) + be(4, 0);
}

/// Nanoseconds for which the engine runs a context within the window.
inline std::uint64_t busy_time(const loaded_log& log, std::uint16_t engine, std::uint64_t from = 0,
                               std::uint64_t to = ~std::uint64_t{0}) {
  std::uint64_t busy = 0;
  std::uint64_t since = 0;
  for (const event& each : log.events()) {
    if (each.engine == engine && each.kind == id_of("context_run")) since = each.time;
    if (each.engine == engine && each.kind == id_of("context_stop"))
      busy += std::clamp(each.time, from, to) - std::clamp(since, from, to);
  }
  return busy;
}

/// The folder of real logs that TSCOPE_REAL_LOGS names, or else the one beside the checkout.
inline std::filesystem::path real_logs() {
  const char* chosen = std::getenv("TSCOPE_REAL_LOGS");
  return chosen != nullptr ? chosen : source("../shared/eventlogs");
}

} // namespace tscope::testing

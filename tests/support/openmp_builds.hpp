// An OpenMP program of tests/programs, on each runtime.
#pragma once

#include "tests/support/tool_checks.hpp"

namespace tscope::testing {

struct openmp_build {
  std::string path;
  bool is_on_libgomp;
};

/// As GCC builds it for libgomp, and Clang for the system's libomp. `./dev test` unpacks a newer
/// libomp in the build folder, which serves a third.
inline const std::vector<openmp_build>& builds_of(const std::string& program) {
  static const scratch folder;
  static std::map<std::string, std::vector<openmp_build>> known;
  std::vector<openmp_build>& builds = known[program];
  if (!builds.empty()) return builds;

  const std::string newer = built("../libomp-19/usr/lib/llvm-19/lib");
  strings compilers{"gcc", "clang"};
  if (std::filesystem::exists(newer))
    compilers.push_back(
        fmt::format("clang-19 -idirafter {0}/clang/19/include -L{0} -Wl,-rpath,{0}", newer));
  for (const std::string& compiler : compilers) {
    const std::string path = folder / (program + "-by-" + compiler.substr(0, compiler.find(' ')));
    const outcome result = folder.shell(fmt::format("{} -O2 -g -fopenmp -o {} {}", compiler, path,
                                                    source("tests/programs/" + program + ".c")));
    INFO(result.err);
    REQUIRE(result.status == 0);
    builds.push_back({path, compiler == "gcc"});
  }
  return builds;
}

/// A run that printed what it does untraced, and whose log passes every validator.
class openmp_run {
public:
  openmp_run(const std::string& variables, const std::string& command)
      : printed(bench.out(variables + " ts-record -o run " + command + " 2> said")),
        said(read_file(bench / "said")), log(bench.valid("run")) {
    CHECK(printed == bench.out(variables + " " + command));
    log.forget_kernel_events();
  }

  /// What jq makes of `ts-stat --json`.
  [[nodiscard]] std::string figure(const std::string& filter) const {
    return bench.lines("ts-stat --json run | jq -r '" + filter + "'").at(0);
  }

  workbench bench;
  std::string printed;
  std::string said;
  loaded_log log;
};

/// The sites at which contexts stop with this detail, in time order.
inline strings sites_of_waits(const loaded_log& log, eventlog::stop_detail why) {
  strings sites;
  std::map<std::uint16_t, std::string> announced;
  for (const event& each : log.events()) {
    if (each.kind == id_of("wait_site"))
      announced[each.engine] = log.name(get<"wait_site", "site">(each));
    if (each.kind != id_of("context_stop")) continue;
    if (get<"context_stop", "detail">(each) == static_cast<unsigned>(why))
      sites.push_back(announced[each.engine]);
    announced.erase(each.engine);
  }
  return sites;
}

} // namespace tscope::testing

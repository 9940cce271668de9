// An OpenMP program of tests/programs, on each runtime.
#pragma once

#include "tests/support/tool_checks.hpp"

#include <optional>

namespace tscope::testing {

struct openmp_build {
  std::string path;
  bool is_on_libgomp;
};

/// Each is compiled only once.
inline std::string openmp_build_by(const std::string& compiler, const std::string& program) {
  static const scratch folder;
  std::string path = folder / (program + "-by-" + compiler.substr(0, compiler.find(' ')));
  if (!std::filesystem::exists(path)) {
    const outcome result = folder.shell(fmt::format("{} -O2 -g -fopenmp -o {} {}", compiler, path,
                                                    source("tests/programs/" + program + ".c")));
    INFO(result.err);
    REQUIRE(result.status == 0);
  }
  return path;
}

/// As GCC builds it for libgomp, and Clang for the system's libomp. Where that is older than 19,
/// `./dev test` unpacks libomp 19 in the build folder, which serves a third.
inline std::vector<openmp_build> builds_of(const std::string& program) {
  std::vector<openmp_build> builds{{openmp_build_by("gcc", program), true}};
  if (skips_without("clang")) return builds;
  builds.push_back({openmp_build_by("clang", program), false});

  static const bool is_recent = std::stoi(scratch().shell("clang -dumpversion").out) >= 19;
  const std::string newer = built("../libomp-19/usr/lib/llvm-19/lib");
  if (is_recent || skips_without("clang-19") ||
      skips(!std::filesystem::exists(newer), "libomp 19 is not unpacked"))
    return builds;
  const std::string compiler =
      fmt::format("clang-19 -idirafter {0}/clang/19/include -L{0} -Wl,-rpath,{0}", newer);
  builds.push_back({openmp_build_by(compiler, program), false});
  return builds;
}

/// A run that printed what it does untraced, and whose log passes every validator.
class openmp_run {
public:
  /// Without `expected`, the command also runs untraced to give that.
  openmp_run(const std::string& variables, const std::string& command,
             const std::optional<std::string>& expected = {})
      : printed(bench.out(variables + " ts-record -o run " + command + " 2> said")),
        said(read_file(bench / "said")), log(bench.valid("run")) {
    CHECK(printed == (expected ? *expected : bench.out(variables + " " + command)));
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

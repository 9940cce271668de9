#include "tests/support/checks.hpp"

namespace tscope::testing {
namespace {

std::string only_log(const scratch& folder, const outcome& result) {
  INFO(result.err);
  REQUIRE(result.signal == 0);
  REQUIRE(result.status == 0);
  REQUIRE(folder.logs().size() == 1);
  return folder.logs().front();
}

} // namespace

bool skips_without(const std::string& program) {
  return skips(!is_on_path(program), program + " is not installed");
}

bool skips_without_threadscope() {
  return skips_without("threadscope") || skips_without("Xvfb") || skips_without("xdotool");
}

void check_sound(const loaded_log& log) {
  CHECK(log.faults() == "");
  CHECK(log.findings() == "");
}

strings ghc_events_lines(const std::string& path) {
  const outcome shown = scratch().run({"ghc-events", "show", path}, {"LC_ALL=C.UTF-8"});
  REQUIRE(shown.err == "");
  strings lines = lines_of(std::string_view(shown.out).substr(shown.out.find("\nEvents:\n") + 9));
  // A message with line ends goes on over lines that have no time.
  std::erase_if(lines, [](const std::string& line) {
    return line.empty() || line.find_first_not_of("0123456789") != line.find(": ");
  });
  return lines;
}

void check_valid(const loaded_log& log) {
  check_sound(log);
  const scratch folder;
  CHECK(folder.run({built("tools/ts-check"), log.path()}).status == 0);
  if (skips_without("ghc-events")) return;
  const strings shown = ghc_events_lines(log.path());
  REQUIRE(shown.size() == log.events().size());
  for (std::size_t index = 0; index < shown.size(); ++index) {
    const event& each = log.events()[index];
    const std::string start =
        fmt::format("{}: {}", each.time,
                    each.engine == eventlog::no_engine ? "" : fmt::format("cap {}: ", each.engine));
    if (!shown[index].starts_with(start)) REQUIRE(shown[index] == start);
  }
  for (const std::string mode : {"threads", "threadpool", "threadrun", "tasks", "sparks"}) {
    const outcome verdict = folder.run({"ghc-events", "validate", mode, log.path()});
    INFO(mode, ": ", verdict.out.substr(0, 300), verdict.err);
    CHECK(verdict.out.starts_with("Valid"));
  }
}

void check_opens_in_threadscope(const std::string& path) {
  if (skips_without_threadscope()) return;
  const outcome opened = scratch().run({source("tests/support/open-in-viewer"), path});
  INFO(opened.out, opened.err);
  CHECK(opened.status == 0);
}

strings scenario(const std::string& name, const strings& arguments) {
  strings command{built("tests/scenarios"), name};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return command;
}

traced_run::traced_run(const strings& command, const strings& variables)
    : result(folder.run(command, variables)), log(only_log(folder, result)) {}

void check_one_warning(const outcome& result, const strings& parts) {
  INFO(result.err);
  CHECK(lines_of(result.err).size() == 1);
  for (const std::string& part : parts) CHECK_MESSAGE(contains(result.err, part), part);
}

strings numbers_below(std::size_t count) {
  strings numbers(count);
  for (std::size_t number = 0; number < count; ++number) numbers[number] = std::to_string(number);
  return numbers;
}

} // namespace tscope::testing

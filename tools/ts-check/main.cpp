#include <fmt/format.h>

#include "check/validator.hpp"
#include "common/log_input.hpp"
#include "common/options.hpp"
#include "common/output.hpp"
#include "text/escape.hpp"

namespace {

using namespace tscope::eventlog;
using namespace tscope::tools;

constexpr std::uint64_t usual_most_shown = 50;

std::string describe(const violation& found) {
  constexpr std::uint64_t second = 1'000'000'000;
  return fmt::format("{}.{:09} s, {}, byte {}: {} [{}]\n", found.time / second, found.time % second,
                     found.engine == no_engine ? "no engine"
                                               : fmt::format("engine {}", found.engine),
                     found.offset, found.text, found.rule);
}

std::string caveats_of(const log_facts& facts) {
  std::string caveats;
  if (facts.events_lost() != 0) caveats += fmt::format("; {} were dropped", facts.events_lost());
  if (facts.is_unfinished()) caveats += "; its program was killed or still runs";
  if (facts.has_gaps())
    caveats += "; it has gaps, so sparks, conjunctions and futures may lack events";
  return caveats;
}

exit_status check(const std::string& path, bool shows_all) {
  output out("", {});
  log_input log(path, log_input::access::repeated);
  time_order& events = log.sort();
  std::uint64_t count = 0;
  validator rules(log.declared(), log.facts(), [&](const violation& found) {
    if (++count > usual_most_shown && !shows_all) return;
    show_progress("");
    out.write(describe(found));
  });
  while (const event* each = events.next()) rules.check(*each);
  rules.check_end();

  const exit_status framing = log.report_faults();
  std::string verdict =
      count == 0 ? "valid"
                 : fmt::format("invalid, with {} finding{}", count, count == 1 ? "" : "s");
  if (framing != exit_status::fine) verdict = "cut or damaged, and otherwise " + verdict;
  if (count > usual_most_shown && !shows_all) verdict += " (--all shows every one)";
  show_progress("");
  out.write(fmt::format("{}: {}: {} events on {} engine{} over {}{}\n", printable(log.name()),
                        verdict, log.facts().events(), log.facts().engines(),
                        log.facts().engines() == 1 ? "" : "s",
                        describe_time(log.facts().end_time()), caveats_of(log.facts())));
  if (framing != exit_status::fine) return framing;
  return count == 0 ? exit_status::fine : exit_status::failure;
}

} // namespace

int main(int argc, char** argv) {
  std::string path;
  bool shows_all = false;
  command line(
      "ts-check",
      "Checks an eventlog's framing, its states and causes, and what ThreadScope needs.",
      {"ts-check program.eventlog", "ts-check --all program.eventlog.gz | grep context-state"});
  line.add_argument("LOG", path, "The log, or - for standard input");
  line.add_flag("--all", shows_all, "Show every finding, not only the first 50");
  return line.run(argc, argv, [&] {
    try {
      return check(path, shows_all);
    } catch (const std::system_error& error) {
      // Findings that nobody reads to the end must not pass for a valid log.
      if (error.code() == std::errc::broken_pipe) return exit_status::failure;
      throw;
    }
  });
}

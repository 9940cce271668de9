#include <fmt/format.h>

#include "viewer/run_facts.hpp"

#include "analysis/summary/summary_json.hpp"
#include "text/escape.hpp"
#include "text/units.hpp"
#include "viewer/answers.hpp"
#include "viewer/line_figures.hpp"
#include "viewer/rows.hpp"

namespace tscope::viewer {
namespace {

using namespace eventlog;

/// Each way in which the page shows less than the whole run.
void write_notices(json_writer& json, const run_facts& facts) {
  const log_facts& log = *facts.log;
  const time_window window = facts.run->window;
  const auto notice = [&](std::string_view kind, const std::string& text) {
    json.object([&] { json("kind", kind)("text", text); });
  };
  const std::string stretch = brief_time(window.from) + " to " + brief_time(window.to);
  for (const fault& each : facts.faults.first(std::min<std::size_t>(facts.faults.size(), 3)))
    notice(each.is_cut ? "cut" : "damaged", "Not the whole run: " + each.message + ".");
  if (log.is_unfinished())
    notice("cut",
           "Not the whole run: the log is unfinished. Its program was killed, or still runs.");
  if (facts.notes->is_of_ring())
    notice("ring", "This log is a flight recorder's. It has only each thread's latest events.");
  else if (log.has<"excerpt">())
    notice("excerpt", "This log is a part that was cut from another.");
  if (window.to < log.end_time() || (window.from != 0 && !log.has<"excerpt">()))
    notice("window", fmt::format("This page has only {} of a log that ends at {}.", stretch,
                                 brief_time(log.end_time())));
  if (log.has<"overview">()) notice("overview", "This log is an overview. Short runs are joined.");
  if (log.has<"grain">())
    notice("folded", "This log is folded. Short tasks, scopes and waits are in the tables as sums, "
                     "and are not drawn.");
  if (log.has<"detail_off">())
    notice("limit", log.has<"summed_work">()
                        ? "The log passed its size limit, and has only sums after that."
                        : "The log passed its size limit, and has no sparks or scopes after that.");
  if (log.events_lost() != 0)
    notice("lost",
           fmt::format("The tracer dropped events: {} in all.", with_commas(log.events_lost())));
  if (log.has<"engine_pause">()) notice("paused", "Tracing was paused for a part of the run.");
}

void write_vocabulary(json_writer& json, const run_summary& run) {
  constexpr unsigned codes = 256;
  json.key("statuses").list([&] {
    for (unsigned code = 0; code < codes; ++code)
      json.value(run.its_dialect->name_of({static_cast<stop_status>(code)}));
  });
  json.key("details").list([&] {
    for (unsigned code = 0; code < codes; ++code) {
      const auto detail = static_cast<stop_detail>(code);
      json.value(detail == stop_detail::own_pipe
                     ? "pipe"
                     : run.its_dialect->name_of({static_cast<stop_status>(0), detail}));
    }
  });
  json.key("event_names").object([&] {
    for (const auto table : schema::all)
      for (const event_type& type : table) json(std::to_string(type.id()), type.name());
  });
  const bool has_threads = run.kernel && run.kernel->is_recorded;
  json("row_word", has_threads ? "thread" : "engine");
  json("context_word", has_threads || !run.its_dialect->traces_threads() ? "thread" : "context");
}

} // namespace

void write_name_of_log(json_writer& json, const std::string& path) {
  json("log", path != "-" ? path : "standard input");
  json("log_argument",
       path == "-" ? "LOG" : shell_word(path.starts_with('-') ? "./" + path : path));
}

void write_measures(json_writer& json, const run_summary& run, const sample_tally& samples,
                    const examples_by_lead& examples, std::uint64_t origin) {
  json.key("summary").object([&] { write_summary(json, run, most_table_rows); });
  write_panels(json, run);
  write_tables(json, run);
  samples.write(json.key("profile"));
  write_examples(json.key("examples"), examples, origin);
  write_line_figures(json.key("lines"), run, samples.all());
}

void write_run_facts(json_writer& json, const run_facts& facts) {
  const run_summary& run = *facts.run;
  json("origin_ns", std::to_string(run.window.from))("has_commands", int{run.has_commands()});
  json("has_path", int{!run.path.empty()});
  write_header(json, run);
  write_measures(json, run, *facts.samples,
                 facts.notes->examples().finish(run, *facts.sites, facts.samples->examples()),
                 run.window.from);
  json.key("notices").list([&] { write_notices(json, facts); });
  write_rows(json.key("rows"), run, facts.depths);
  write_vocabulary(json, run);
  facts.notes->write(json);
}

void write_legs(json_writer& json, std::span<const leg> legs, std::uint64_t origin) {
  json.list(legs, [&](const leg& each) {
    json.value(std::max(each.from, origin) - origin).value(std::max(each.to, origin) - origin);
    json.value(each.engine).value(int{each.is_coarse});
  });
}

} // namespace tscope::viewer

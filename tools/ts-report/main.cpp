#include "analysis/summary/summary_json.hpp"
#include "common/measured_log.hpp"
#include "common/options.hpp"
#include "common/output.hpp"
#include "text/escape.hpp"
#include "ts-report/annotations.hpp"
#include "ts-report/flame_graph.hpp"
#include "ts-report/timeline.hpp"

// Meson makes it from the files in page/.
#include <page_parts.hpp>

namespace {

using namespace tscope::eventlog;
using namespace tscope::tools;

constexpr std::size_t most_table_rows = 500;
constexpr std::size_t longest_name = 100;

struct request {
  std::string path;
  std::string output_path;
  time_window window;
};

/// In a script element, nothing but "<" could end the data early.
void write_in_script(output& out, std::string_view json) {
  for (std::size_t at = 0; (at = json.find('<')) != std::string_view::npos;
       json.remove_prefix(at + 1)) {
    out.write(json.substr(0, at));
    out.write("\\u003c");
  }
  out.write(json);
}

exit_status report(const request& asked) {
  check_window(asked.window);
  output out(asked.output_path, {&asked.path, 1});
  profile_builder samples({.engines = {}, .contexts = {}, .split = {}});
  measured_log log(asked.path, asked.window, {});
  samples.begin_log(log.input().declared());
  log.preview([&](const event& each) { samples.preview(each); });
  samples.set_window(window_in(log.input().facts(), asked.window));
  timeline engines(log.meter(), log.input().facts().engines());
  annotations notes(log.meter().window());
  log.measure([&, is_profiled = samples.has_anything()](const event& each) {
    engines.watch(each);
    notes.watch(each);
    if (is_profiled) samples.add(each);
  });

  out.write(page_markup);
  out.write("<style>\n" + std::string(page_style) +
            "</style>\n<script type=\"application/json\" id=\"data\">");
  text_buffer text([&](std::string_view bytes) { write_in_script(out, bytes); });
  json_writer json(text);
  json.object([&] {
    const run_summary& run = log.summary();
    json("log", log.input().name())(
        "log_argument", asked.path != "-" ? tscope::eventlog::shell_word(asked.path) : "LOG");
    auto states = state_names;
    // A preempted thread has stopped too.
    if (run.kernel && run.kernel->has_switches)
      states[static_cast<std::size_t>(engine_state::waiting)] = "blocked, or waiting for a CPU";
    json("origin_ns", std::to_string(run.window.from))("states", states);
    json("most_rows", most_table_rows);
    json.key("summary").object([&] { write_summary(json, run, most_table_rows); });
    write_page_tables(json.key("tables"));
    json.key("site_names").list(*run.sites, [&](const site& each) {
      json.value(each.name.described().substr(0, longest_name));
    });
    engines.write(json);
    notes.write(json);
    if (samples.result().total.samples != 0)
      json.key("profile").object([&] { write_flame_graph(json, samples.result()); });
  });
  text.flush();
  out.write("</script>\n<script>\n'use strict';\n");
  for (const std::string_view script : page_scripts) out.write(script);
  out.write("</script>\n");
  out.commit();
  return log.input().report_faults();
}

} // namespace

int main(int argc, char** argv) {
  request asked;
  command line("ts-report",
               "Writes a run as one web page, which works offline: findings, timeline, tables and "
               "flame graph.",
               "  ts-report -o report.html program.eventlog\n"
               "  ts-report --from 1.5s --to 1.6s -o detail.html huge.eventlog");
  line.add_argument("LOG", asked.path, "The log, or - for standard input");
  line.add_argument("-o,--output", asked.output_path,
                    "The page to write, or - for standard output");
  add_window_options(line, asked.window);
  return line.run(argc, argv, [&] { return report(asked); });
}

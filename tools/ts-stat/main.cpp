#include "analysis/summary/comparison_output.hpp"
#include "analysis/summary/forecast_output.hpp"
#include "analysis/summary/summary_json.hpp"
#include "analysis/summary/summary_text.hpp"
#include "common/measured_log.hpp"
#include "common/options.hpp"
#include "common/output.hpp"
#include "text/typed_values.hpp"

namespace {

using namespace tscope::eventlog;
using namespace tscope::tools;

struct request {
  std::string path;
  std::string output_path;
  std::optional<std::string> other_path;
  window_request window;
  forecast_request ahead;
  bool details = false;
  bool sites = false;
  bool futures = false;
  bool scopes = false;
  bool threads = false;
  bool waits = false;
  bool engines = false;
  bool json = false;
};

what_if parse_what_if(const std::string& text) {
  const std::size_t equals = text.rfind('=');
  const double speedup = equals != std::string::npos
                             ? parse_decimal(text.substr(equals + 1), "x \u00d7").value_or(0)
                             : 0;
  std::string name(typed_text(std::string_view(text).substr(0, equals)).rest());
  name.erase(name.find_last_not_of(" \t") + 1);
  if (name.empty() || speedup < 1e-6)
    throw std::invalid_argument(
        "expected a site, scope, function or thread and a factor, such as sort.cpp:42=4");
  return {is_word(name, "serial") ? "serial" : name, speedup};
}

std::string text_for(const request& asked, measured_log& log, measured_log* other) {
  const run_summary& run = log.summary();
  std::vector<std::string> parts;
  if (other != nullptr)
    parts.push_back(
        comparison_of(run, log.input().name(), other->summary(), other->input().name()));
  if (asked.details) parts.push_back(overview_of(run, log.input().name(), true));
  const std::size_t before_tables = parts.size();
  if (asked.sites) parts.push_back(table_of_sites(run));
  if (asked.futures) parts.push_back(table_of_futures(run));
  if (asked.scopes) parts.push_back(table_of_scopes(run));
  if (asked.threads) parts.push_back(table_of_threads(run));
  if (asked.waits) parts.push_back(table_of_waits(run));
  if (asked.engines) parts.push_back(table_of_engines(run));
  if (parts.size() > before_tables && !asked.details && !run.caveats.empty())
    parts.push_back(caveats_of(run));
  if (parts.empty()) parts.push_back(overview_of(run, log.input().name(), false));
  if (!asked.ahead.what_ifs.empty()) parts.push_back(what_if_of(run));
  std::string text;
  for (const std::string& part : parts) text.append(text.empty() ? "" : "\n").append(part);
  return text;
}

exit_status report(const request& asked) {
  asked.window.check();
  output out(asked.output_path, std::array{asked.path, asked.other_path.value_or(asked.path)});
  measured_log log(asked.path, asked.window, asked.ahead);
  log.measure();
  std::optional<measured_log> other;
  if (asked.other_path)
    other
        .emplace(*asked.other_path, asked.window,
                 forecast_request{asked.ahead.core_counts, {}, asked.ahead.are_counts_chosen})
        .measure();

  show_progress("");
  text_buffer text([&](std::string_view bytes) { out.write(bytes); });
  if (json_writer json(text); asked.json) {
    json.object([&] {
      write_summary(json, log.summary());
      if (!other) return;
      json.key("compare").object([&] { write_summary(json, other->summary()); });
      write_comparison(json, log.summary(), other->summary());
    });
    text << '\n';
  } else {
    text << text_for(asked, log, other ? &*other : nullptr);
  }
  text.flush();
  out.commit();
  const exit_status status = log.input().report_faults();
  return other ? std::max(status, other->input().report_faults()) : status;
}

} // namespace

int main(int argc, char** argv) {
  // The thread that reads ahead needs little stack, and `ulimit -d` counts all of it.
  pthread_attr_t small_stack;
  pthread_attr_init(&small_stack);
  pthread_attr_setstacksize(&small_stack, std::size_t{1} << 20U);
  pthread_setattr_default_np(&small_stack);
  pthread_attr_destroy(&small_stack);

  request asked;
  command line("ts-stat", "Says why a program does not scale, and what fixing it would gain.",
               {"ts-stat program.eventlog", "ts-stat --threads --waits program.eventlog",
                "ts-stat --sites --from 1.5s --to 2s program.eventlog",
                "ts-stat --cores 12,48 program.eventlog",
                "ts-stat --what-if load=4 program.eventlog",
                "ts-stat --compare after.eventlog before.eventlog"});
  line.add_argument("LOG", asked.path, "The log, or - for standard input");
  line.add_flag("--details", asked.details,
                "Also the figures behind the answer: the time budget, work and span");
  line.add_flag("--sites", asked.sites, "The tables of conjunctions, tasks and locks");
  line.add_flag("--futures", asked.futures, "The table of futures");
  line.add_flag("--scopes", asked.scopes, "The table of scopes");
  line.add_flag("--threads", asked.threads, "The table of threads, with like ones grouped");
  line.add_flag("--waits", asked.waits, "The table of waits, by reason and site");
  line.add_flag("--engines", asked.engines, "The table of engines");
  add_window_options(line, asked.window);
  line.add_option(
      "--what-if", "NAME=K",
      "Predict the run if this site, scope, lock, function or thread, or serial, were K times "
      "faster",
      [&](const std::string& text) { asked.ahead.what_ifs.push_back(parse_what_if(text)); });
  std::set<unsigned> cores;
  line.add_option(
      "--cores", "LIST",
      "The numbers of cores to forecast, such as 4,12,48 or 2-8. Repairs are for the largest",
      [&](const std::string& list) {
        add_core_counts(cores, list, 65'536);
        asked.ahead.core_counts = {cores.begin(), cores.end()};
        asked.ahead.are_counts_chosen = true;
      });
  line.add_option("--compare", "OTHER", "Set another log beside this one",
                  [&](const std::string& path) { asked.other_path = path; });
  line.add_flag("--json", asked.json, "Print everything, as one JSON object");
  add_output_option(line, asked.output_path);
  return line.run(argc, argv, [&] { return report(asked); });
}

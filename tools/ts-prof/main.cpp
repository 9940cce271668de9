#include "analysis/profile/profile_text.hpp"
#include "analysis/profile/sample_coverage.hpp"
#include "analysis/run/run_meter.hpp"
#include "common/log_input.hpp"
#include "common/options.hpp"
#include "common/output.hpp"

namespace {

using namespace tscope::eventlog;
using namespace tscope::tools;

struct request {
  std::vector<std::string> paths;
  std::string output_path;
  profile_builder::choice wanted;
  profile_text::style style;
  std::optional<std::string> expanded;
  bool tree = false;
  bool bottom_up = false;
  bool dot = false;
  window_request window;
  bool folded = false;
  bool counts = false;
  bool critical = false;
};

std::vector<std::uint32_t> samples_on_path(run_meter& meter, time_order& events) {
  for (const event* each = events.next(); each != nullptr && meter.add(*each);)
    each = events.next();
  events.rewind();
  run_figures run = meter.finish();
  if (!run.critical)
    throw std::runtime_error("the critical path is unknown. " + run.caveats.at(0).text);
  return std::move(run.critical->samples);
}

exit_status read_into(profile_builder& builder, log_notes& notes, const std::string& path,
                      const request& asked) {
  log_input log(path, log_input::access::repeated);
  builder.begin_log(log.declared());
  run_meter meter;
  sample_coverage coverage;
  time_order& events = log.sort([&](const event& each) {
    builder.preview(each);
    coverage.add(each);
    if (each.kind == id_of("marker") || each.kind == id_of("setting")) notes.add(each);
    if (asked.critical) meter.preview(each);
  });
  const bool is_explained = std::ranges::any_of(notes.gaps, log_notes::is_of_samples);
  if (notes.wants_samples && !is_explained && !asked.counts && coverage.is_poor())
    tell(
        "the samples stand for only " + brief_time(coverage.sampled()) + " of the run's " +
        brief_time(coverage.cpu_time()) +
        " of CPU time. Short threads and processes get too few, unless TSCOPE_SAMPLE_HZ is higher");
  const time_window window = log.place(asked.window);
  builder.set_window(window);
  if (asked.critical && log.facts().has<"time_sample">()) {
    meter.number_samples();
    meter.start(log.facts(), window);
    builder.keep_only(samples_on_path(meter, events));
  }
  if (builder.has_anything())
    while (const event* each = events.next()) builder.add(*each);
  return log.report_faults();
}

std::string why_no_samples(const log_notes& notes) {
  if (const auto gap = std::ranges::find_if(notes.gaps, log_notes::is_of_samples);
      gap != notes.gaps.end())
    return "the log lacks " + *gap;
  if (notes.wants_samples)
    return "there are no samples, although sampling was on. Either this process used too little "
           "CPU time for one, or it said as it ran why it could take none";
  return "there are no samples; record them with ts-record --sample, or TSCOPE_SAMPLE_HZ=100, or "
         "in GHC +RTS -p -l";
}

std::string view_of(const profile& samples, const log_notes& notes, const request& asked) {
  if (asked.counts) {
    if (samples.counters.empty())
      throw std::runtime_error("there are no counters; count with TSCOPE_COUNT(\"name\")");
    return table_of_counters(samples);
  }
  if (samples.samples_seen == 0) throw std::runtime_error(why_no_samples(notes));
  for (const std::string& gap : notes.gaps)
    if (log_notes::leaves_times_right(gap)) tell("the log lacks " + gap);
  if (samples.total.samples == 0)
    throw std::runtime_error("none of the " + std::to_string(samples.samples_seen) +
                             " samples passes the filters");
  const profile_text text(samples, asked.style);
  if (asked.expanded) return text.expanded(*asked.expanded);
  if (asked.tree || asked.bottom_up) return text.tree(asked.bottom_up);
  if (asked.dot) return text.dot();
  return asked.folded ? text.folded() : text.flat();
}

exit_status report(const request& asked) {
  asked.window.check();
  if (std::ranges::count(std::array{asked.expanded.has_value(), asked.tree || asked.bottom_up,
                                    asked.dot, asked.folded, asked.counts},
                         true) > 1)
    throw usage_error("choose one of --tree, --expand, --dot, --folded and --counts");
  output out(asked.output_path, asked.paths);
  profile_builder builder(asked.wanted);
  log_notes notes;
  exit_status status = exit_status::fine;
  for (const std::string& path : asked.paths)
    status = std::max(status, read_into(builder, notes, path, asked));
  show_progress("");
  out.write(view_of(builder.result(), notes, asked));
  out.commit();
  return status;
}

double parse_threshold(std::string_view text) {
  const double percent = parse_decimal(text, "%").value_or(-1);
  if (percent < 0 || percent > 100)
    throw std::invalid_argument("expected a percentage from 0 to 100");
  return percent / 100;
}

} // namespace

int main(int argc, char** argv) {
  request asked;
  command line(
      "ts-prof",
      "Says which functions the engines spent their time in, from the samples of one or more logs.",
      {"ts-prof program.eventlog", "ts-prof --serial --tree --thresh 2 program.eventlog",
       "ts-prof --expand solve program.eventlog",
       "ts-prof --dot --keep parse program.eventlog | dot -Tsvg > calls.svg"});
  line.add_arguments("LOG", asked.paths, "The logs to sum, or - for standard input");
  line.add_flag("--raw", asked.style.shows_counts, "Show counts of samples too");
  line.add_option("--thresh", "PERCENT", "Leave out what is on less than this share of stacks",
                  [&](const std::string& text) { asked.style.threshold = parse_threshold(text); });
  line.add_flag("--show-line", asked.style.shows_lines,
                "Show each function's file and hottest line");
  line.add_flag("--tree", asked.tree, "Show the nesting of calls, top-down");
  line.add_flag("--bottom-up", asked.bottom_up, "Show it from each function to its callers");
  line.add_option("--expand", "FUNCTION", "Break a function into its scopes and lines",
                  [&](const std::string& name) { asked.expanded = name; });
  line.add_option("--split", "REGEX", "Give each instantiation of a matching template its own row",
                  [&](const std::string& text) { asked.wanted.split.emplace(text); });
  line.add_flag("--dot", asked.dot, "Write the call graph for Graphviz");
  line.add_option("--keep", "REGEX", "Keep only the paths through matching functions",
                  [&](const std::string& text) { asked.style.keep.emplace(text); });
  line.add_flag("--folded", asked.folded, "Write folded stacks, for flame graphs and speedscope");
  line.add_flag("--counts", asked.counts, "List the counters");
  add_window_options(line, asked.window);
  add_numbers_option(line, "--engine", "Only these engines' samples, such as 0,2-5",
                     asked.wanted.engines);
  add_numbers_option(line, "--context", "Only these contexts' samples", asked.wanted.contexts);
  line.add_flag("--serial", asked.wanted.only_serial,
                "Only samples taken while the other engines were idle");
  line.add_flag("--critical", asked.critical, "Only samples on the critical path");
  add_output_option(line, asked.output_path);
  return line.run(argc, argv, [&] { return report(asked); });
}

#include "common/measured_log.hpp"
#include "common/options.hpp"
#include "common/output.hpp"
#include "timeline/slices/slicer.hpp"
#include "ts-report/embedded_timeline.hpp"
#include "viewer/page.hpp"
#include "viewer/run_facts.hpp"

namespace {

using namespace tscope::eventlog;
using namespace tscope::tools;

namespace viewer = tscope::viewer;

struct request {
  std::string path;
  std::string output_path;
  window_request window;
};

exit_status report(const request& asked) {
  constexpr std::size_t most_legs = 20'000;
  asked.window.check();
  output out(asked.output_path, {&asked.path, 1});
  measured_log log(asked.path, asked.window, {});
  viewer::sample_tally samples(log.input().declared());
  viewer::annotations notes;
  log.meter().trace_path(most_legs);
  log.preview([&](const event& each) {
    samples.preview(each);
    notes.preview(each);
  });

  const log_facts& facts = log.input().facts();
  const time_window window = log.meter().window();
  samples.start({window.from, log.window().to},
                {.has_times = true, .has_contexts = facts.has<"process_tree">()});
  notes.start(window);
  embedded_timeline timeline(window, facts.engines(), notes);
  tscope::eventlog::timeline::slicer bars(facts, window.from, timeline);
  log.measure([&](const event& each) {
    bars.add(each);
    timeline.add(each);
    notes.add(each);
    samples.add(each);
  });
  bars.finish(window.to);

  out.write(viewer::page_with(viewer::as_json([&](json_writer& json) {
    json.object([&] {
      viewer::write_name_of_log(json, asked.path);
      viewer::write_run_facts(json, {&facts, &log.summary(), bars.depths(),
                                     log.input().scanner().faults(), &notes, &samples});
      json.key("timeline").object([&] {
        timeline.write(json);
        viewer::write_legs(json.key("path"), log.summary().path, window.from);
      });
    });
  })));
  out.commit();
  return log.input().report_faults();
}

} // namespace

int main(int argc, char** argv) {
  request asked;
  command line("ts-report",
               "Writes a run as one web page, which works offline: findings, timeline, tables and "
               "flame graph.",
               {"ts-report -o report.html program.eventlog",
                "ts-report --from 1.5s --to 1.6s -o detail.html huge.eventlog"});
  line.add_argument("LOG", asked.path, "The log, or - for standard input");
  line.add_argument("-o,--output", asked.output_path,
                    "The page to write, or - for standard output");
  add_window_options(line, asked.window);
  return line.run(argc, argv, [&] { return report(asked); });
}

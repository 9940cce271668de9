#include "common/measured_log.hpp"
#include "common/options.hpp"
#include "common/output.hpp"
#include "common/sweep_folder.hpp"
#include "timeline/slices/slicer.hpp"
#include "ts-report/embedded_timeline.hpp"
#include "viewer/page.hpp"
#include "viewer/run_facts.hpp"
#include "viewer/sweep_page.hpp"

namespace {

using namespace tscope::eventlog;
using namespace tscope::tools;

namespace viewer = tscope::viewer;

struct request {
  std::string path;
  std::string output_path;
  window_request window;
};

std::string page_of(measured_log& log, const std::string& path) {
  constexpr std::size_t most_legs = 20'000;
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

  return viewer::page_with(viewer::as_json([&](json_writer& json) {
    json.object([&] {
      viewer::write_name_of_log(json, path);
      viewer::write_run_facts(json, {&facts, &log.summary(), bars.depths(),
                                     log.input().scanner().faults(), &notes, &samples});
      json.key("timeline").object([&] {
        timeline.write(json);
        viewer::write_legs(json.key("path"), log.summary().path, window.from);
      });
    });
  }));
}

std::string page_of_sweep(const std::filesystem::path& folder) {
  const sweep whole = sweep_of(read_runs(folder), std::nullopt);
  std::map<std::string, std::string> pages;
  for (const sweep_point& each : whole.points) {
    const std::string path = folder / each.run.log;
    measured_log log(path, {}, {});
    pages[each.run.log] = page_of(log, path);
  }
  return viewer::sweep_page(whole, pages);
}

exit_status report(const request& asked) {
  asked.window.check();
  output out(asked.output_path, {&asked.path, 1});
  if (is_sweep(asked.path)) {
    if (!asked.window.is_whole())
      throw usage_error("a part of the time can be chosen only for one log, and not for a sweep");
    out.write(page_of_sweep(asked.path));
    out.commit();
    return exit_status::fine;
  }
  measured_log log(asked.path, asked.window, {});
  out.write(page_of(log, asked.path));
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
                "ts-report --from 1.5s --to 1.6s -o detail.html huge.eventlog",
                "ts-report -o curve.html program.sweep"});
  line.add_argument("LOG", asked.path, "The log, - for standard input, or the folder of a sweep");
  line.add_argument("-o,--output", asked.output_path,
                    "The page to write, or - for standard output");
  add_window_options(line, asked.window);
  return line.run(argc, argv, [&] { return report(asked); });
}

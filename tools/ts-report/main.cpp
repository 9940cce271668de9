#include "common/measured_log.hpp"
#include "common/options.hpp"
#include "common/output.hpp"
#include "common/sweep_folder.hpp"
#include "timeline/slices/slicer.hpp"
#include "ts-report/embedded_timeline.hpp"
#include "viewer/page.hpp"
#include "viewer/request.hpp"
#include "viewer/run_facts.hpp"
#include "viewer/source_files.hpp"
#include "viewer/sweep_page.hpp"

namespace {

using namespace tscope::eventlog;
using namespace tscope::tools;

namespace viewer = tscope::viewer;

struct request : viewer::page_request {
  std::string output_path;
  window_request window;
};

std::string page_of(measured_log& log, const std::string& path, const request& asked) {
  constexpr std::size_t most_legs = 20'000;
  viewer::sample_tally samples(log.input().declared());
  viewer::annotations notes;
  log.meter().trace_path(most_legs);
  log.meter().tell(notes.examples());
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

  const viewer::source_files sources(asked.source_folders, false);
  std::string data = viewer::as_json([&](json_writer& json) {
    json.object([&] {
      viewer::write_name_of_log(json, path);
      viewer::write_run_facts(json, {&facts, &log.summary(), bars.depths(),
                                     log.input().scanner().faults(), &notes, &samples,
                                     &log.meter().sites()});
      json.key("sources").object([&] {
        for (const std::string& file : notes.files())
          if (sources.has(file)) sources.write(json.key(file), file, notes.run_began());
      });
      json.key("timeline").object([&] {
        timeline.write(json);
        viewer::write_legs(json.key("path"), log.summary().path, window.from);
      });
    });
  });
  if (const std::string changes = asked.changes(); !changes.empty())
    data.insert(1, "\"changes\":" + changes + ",");
  return viewer::page_with(data);
}

std::string page_of_sweep(const request& asked) {
  const std::filesystem::path folder = asked.path();
  const sweep whole = sweep_of(read_runs(folder), std::nullopt);
  std::map<std::string, std::string> pages;
  for (const sweep_point& each : whole.points) {
    const std::string path = folder / each.run.log;
    measured_log log(path, {}, {});
    pages[each.run.log] = page_of(log, path, asked);
  }
  return viewer::sweep_page(whole, pages);
}

exit_status report(const request& asked) {
  asked.window.check();
  const std::array inputs{asked.first, asked.path()};
  output out(asked.output_path, inputs);
  if (!asked.window.is_whole() && (asked.is_of_sweep() || !asked.second.empty()))
    throw usage_error(
        "a part of the time can be chosen only for one log, and not for a sweep or two");
  if (asked.is_of_sweep()) {
    out.write(page_of_sweep(asked));
    out.commit();
    return exit_status::fine;
  }
  measured_log log(asked.path(), asked.window, {});
  out.write(page_of(log, asked.path(), asked));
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
                "ts-report --source . -o changes.html before.eventlog after.eventlog",
                "ts-report -o curve.html program.sweep"});
  asked.add_to(line, "Put in the source files that the log names under this folder");
  line.add_argument("-o,--output", asked.output_path,
                    "The page to write, or - for standard output");
  add_window_options(line, asked.window);
  return line.run(argc, argv, [&] { return report(asked); });
}

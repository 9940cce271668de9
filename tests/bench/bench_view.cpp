// ts-view and ts-sql on large logs. For Chromium, tests/browser/measure.py does the driving.
#include "tests/bench/measure.hpp"

#include <fmt/format.h>

#include <sstream>

namespace tscope::bench {
namespace {

struct view_figures {
  double without_index = 0;
  double with_index = 0;
  double most_zooms_ms = 0;
  double slowest_zoom_ms = 0;
  double memory = 0;
};

std::string cache_in(const testing::scratch& folder) {
  return "XDG_CACHE_HOME=" + folder / "cache";
}

view_figures view_of_log_in(const testing::scratch& folder) {
  testing::child measuring(
      folder, {"/usr/bin/python3", "-B", testing::source("tests/browser/measure.py"), "log"},
      {cache_in(folder), "PATH=" + tool("") + ":" + std::getenv("PATH")});
  const testing::outcome result = measuring.wait(std::chrono::hours(1));
  if (result.status != 0) throw std::runtime_error("measure.py failed: " + result.err);
  view_figures its;
  std::istringstream(result.out) >> its.without_index >> its.with_index >> its.most_zooms_ms >>
      its.slowest_zoom_ms >> its.memory;
  return its;
}

void make_log(const testing::scratch& folder, int threads, int megabytes) {
  run_checked(folder, {"sh", "-c",
                       fmt::format("{} {} {} >log; sync log", testing::built("tests/made-up-log"),
                                   threads, megabytes)});
}

void view_on(int threads, int gigabytes) {
  const testing::scratch folder;
  make_log(folder, threads, 1000 * gigabytes);
  const std::string work = fmt::format("ts-view, {} GB on {} engines", gigabytes, threads);
  const double stat =
      testing::child(folder, {tool("ts-stat"), "log"}).wait(std::chrono::hours(1)).seconds;
  const view_figures its = view_of_log_in(folder);
  report_figure(work,
                fmt::format("first picture in {:.1f} s, ts-stat {:.1f}: {:.2f} x",
                            its.without_index, stat, its.without_index / stat),
                "at most 1.5 x", its.without_index <= 1.5 * stat);
  report_figure(work, fmt::format("with the index, {:.2f} s", its.with_index), "at most 1 s",
                its.with_index <= 1);
  report_figure(work,
                fmt::format("a zoom or pan, {:.0f} ms at the 95th percentile, {:.0f} at most",
                            its.most_zooms_ms, its.slowest_zoom_ms),
                "at most 100 ms", its.most_zooms_ms <= 100);
  const double index =
      std::stod(run_checked(folder, {"sh", "-c", "cat cache/tscope/* | wc -c"}).out) / 1e7 /
      gigabytes;
  report_figure(work, fmt::format("{:.0f} MB of memory, an index of {:.1f}%", its.memory, index),
                "256 MB, 10%", its.memory <= 256 && index <= 10);
  double dump = 0;
  for (int run = 0; run < 5; ++run)
    dump =
        std::max(dump, run_checked(folder, {"sh", "-c", tool("ts-dump --from -5ms log >/dev/null")},
                                   {cache_in(folder)})
                           .seconds);
  report_figure(work, fmt::format("ts-dump of the last 5 ms, {:.3f} s", dump), "at most 0.2 s",
                dump <= 0.2);
}

void sql_on(int threads) {
  const testing::scratch folder;
  make_log(folder, threads, 1000);
  const auto timed = [&](const std::vector<std::string>& command) {
    return testing::child(folder, command, {cache_in(folder)}).wait(std::chrono::hours(1));
  };
  const std::string query =
      "select site, start_ns / 1000000000, sum(duration_ns) from waits group by 1, 2";
  const std::string work = fmt::format("ts-sql, 1 GB on {} engines", threads);
  const double stat = timed({tool("ts-stat"), "log"}).seconds;
  const testing::outcome whole = timed({tool("ts-sql"), "log", query});
  report_figure(work,
                fmt::format("{:.1f} s, ts-stat {:.1f}: {:.2f} x, in {} MB", whole.seconds, stat,
                            whole.seconds / stat, whole.peak_kib / 1024),
                "2 x, 256 MB",
                whole.status == 0 && whole.seconds <= 2 * stat && whole.peak_kib / 1024 <= 256);
  run_checked(folder,
              {"/usr/bin/python3", "-B", testing::source("tests/browser/answers.py"), "index"},
              {cache_in(folder), "PATH=" + tool("") + ":" + std::getenv("PATH")});
  const testing::outcome part = timed({tool("ts-sql"), "--from", "-5ms", "log", query});
  report_figure(work, fmt::format("the last 5 ms by the index, {:.2f} s", part.seconds),
                "a tenth of the whole", part.status == 0 && part.seconds <= whole.seconds / 10);
}

void beside_threadscope() {
  const testing::scratch folder;
  make_log(folder, 2, 100);
  const view_figures ours = view_of_log_in(folder);
  const testing::outcome theirs =
      run_checked(folder, {testing::source("tests/support/open-in-viewer"), "log"});
  const double memory = static_cast<double>(theirs.peak_kib) / 1024;
  report_figure("ts-view, 100 MB",
                fmt::format("{:.1f} s and {:.0f} MB, ThreadScope {:.1f} s and {:.0f} MB",
                            ours.without_index, ours.memory, theirs.seconds, memory),
                "less of both", ours.without_index < theirs.seconds && ours.memory < memory);
}

} // namespace

void bench_sql() {
  for (const int threads : {2, 500}) sql_on(threads);
}

void bench_view() {
  for (const int gigabytes : {1, 10})
    for (const int threads : {2, 500}) view_on(threads, gigabytes);
  beside_threadscope();
}

} // namespace tscope::bench

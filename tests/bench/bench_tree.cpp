// What the recorder costs: a tree of processes, short jobs and threads, and a server that is
// running.
#include "tests/bench/measure.hpp"

#include <fmt/format.h>

namespace tscope::bench {
namespace {

using testing::scratch;

std::string in_tree(const std::string& mode) {
  return fmt::format("{} {} {} -o log ", testing::built("tests/unprivileged"), mode,
                     tool("ts-record"));
}

std::string children(int count) {
  return fmt::format("sh -c 'for each in $(seq {}); do /bin/true; done'", count);
}

void cost_of_a_child(const std::string& mode) {
  constexpr int count = 1000;
  const scratch folder;
  const comparison times =
      compare(timed(folder, in_tree(mode) + children(count)), timed(folder, children(count)));
  const double more_ms = 1000 * times.peer * (times.ratio - 1) / count;
  report_figure("A child that does nothing, " + mode,
                fmt::format("{:.3f} ms more than {:.3f} ms", more_ms, 1000 * times.peer / count),
                "at most 0.5 ms", more_ms <= 0.5);
}

void build_of_small_files(const std::string& mode) {
  const scratch folder;
  testing::write_file(folder / "Makefile", "all: $(patsubst %.c,%.o,$(wildcard *.c))\n");
  for (int file = 0; file < 60; ++file)
    testing::write_file(
        folder / fmt::format("part{}.c", file),
        fmt::format("#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n"
                    "int part{}(char** words, int count) {{\n"
                    "  int sum = 0;\n"
                    "  for (int at = 0; at < count; ++at)\n"
                    "    sum += printf(\"%d\", atoi(words[at]) + (int)strlen(*words));\n"
                    "  return sum;\n}}\n",
                    file));
  const std::string build = fmt::format("make -sB -j{} CFLAGS=-O2", allowed_cpu_count());
  report("A build of small C files, " + mode,
         compare(timed(folder, in_tree(mode) + build), timed(folder, build), 31), "s", "untraced",
         1.03);
}

void threads_of_one_process(const std::string& mode) {
  const scratch folder;
  const auto cost_of = [&](const std::string& arguments) {
    const std::string job = workload("thread-costs") + " " + arguments;
    return compare(timed(folder, in_tree(mode) + job), timed(folder, job));
  };
  const std::string busy = fmt::format("busy {}", allowed_cpu_count());
  const auto own_time = [&](const std::string& recorder) {
    return printed_by({"sh", "-c",
                       fmt::format("cd {} && {}{} {}", folder.path().string(), recorder,
                                   workload("thread-costs"), busy)});
  };
  report("A half-second job on every core, " + mode, compare(own_time(in_tree(mode)), own_time("")),
         "ns", "untraced", 1.03);
  report("  with the start and end of ts-record", cost_of(busy), "s", "untraced", 1.03);
  report("50,000 short threads, " + mode, cost_of("short-threads 50000"), "s", "untraced", 1.3);
}

void many_children(const std::string& mode) {
  // The shell that started them reads the size of the recorder, which is its sibling, less the
  // files that it maps.
  const auto size_and_leftovers = [&](int count) {
    return testing::lines_of(
        run_script(
            fmt::format(
                "list() {{ ls -A . /tmp /dev/shm; }}; touch log; before=$(list)\n"
                "{}sh -c 'for each in $(seq {}); do /bin/true; done; "
                "recorder=$(pgrep -P $PPID -f ^[^\\ ]*tscope-recorder); echo $recorder >log.pid; "
                "awk \"/RssAnon/ {{print \\$2}}\" /proc/$recorder/status'\n"
                "recorder=$(cat log.pid); rm log.pid; sleep 0.1\n"
                "test \"$before\" = \"$(list)\" && ! grep -qs 'State.*[RS] ' "
                "/proc/$recorder/status "
                "&& echo nothing || echo something",
                in_tree(mode), count))
            .out);
  };
  const strings few = size_and_leftovers(3000);
  const strings many = size_and_leftovers(30'000);
  report_figure("30,000 children, " + mode,
                fmt::format("the recorder has {} kB, with 3,000 {} kB; {} left", many.at(0),
                            few.at(0), many.at(1)),
                "flat, nothing left",
                std::stod(many[0]) < 1.2 * std::stod(few[0]) && many[1] == "nothing");
}

void attached_redis() {
  if (!testing::is_on_path("redis-server")) {
    report_skipped("Redis under --pid", "it is not installed");
    return;
  }
  const std::string script = testing::source("tests/bench/real-programs");
  report("A request to Redis under --pid",
         compare(printed_by({script, "redis-attached", tool("ts-record")}),
                 printed_by({script, "redis-time"}), 21),
         "us", "untraced", 1.03);
}

} // namespace

void bench_tree() {
  for (const std::string mode : {"switches", "totals"}) {
    cost_of_a_child(mode);
    build_of_small_files(mode);
    threads_of_one_process(mode);
    many_children(mode);
  }
  attached_redis();
}

} // namespace tscope::bench

// One log for a program and all its descendants, with the kernel's switch records and without.
#include "recorder/sources/command_name.hpp"
#include "tests/support/recording.hpp"
#include "tests/support/scripted_threads.hpp"

#include <cmath>
#include <iterator>

using namespace tscope::testing;

namespace {

/// The tests tell commands apart by words that a log would not keep.
const std::string with_all_words = "TSCOPE_ARGUMENTS=all ";

std::string tree_in(const std::string& mode) {
  return "env " + with_all_words + "unprivileged " + mode + " ts-record -o log ";
}

/// Whatever else the machine is doing may be a finding too.
std::string first_finding(const workbench& bench) {
  return bench.figures(R"([.findings[] | select(.kind != "other_programs")][0] | .kind, .text)");
}

void check_work_against_account(const workbench& bench) {
  const double used = std::stod(read_file(bench / "used"));
  CHECK(std::abs(std::stod(bench.figures(".work_ns")) - used) <= 0.05 * used);
}

std::string name_for(const std::string& command) {
  std::istringstream text(command);
  const strings words{std::istream_iterator<std::string>(text), {}};
  return tscope::recorder::name_of_words(std::vector<std::string_view>(words.begin(), words.end()));
}

/// Those of a jq filter's values that are our program's commands, sorted.
std::string commands_among(const workbench& bench, const std::string& filter) {
  return bench.figures("[" + filter + R"( | select(test("^[-a-z]+ spin "))] | sort[])");
}

/// `long_needs` is what the long step waits for, of the short ones "a" to "f".
outcome record_build(const workbench& bench, const std::string& mode, const std::string& long_needs,
                     int long_ms, int link_ms) {
  write_file(bench / "Makefile", fmt::format("app: a b c d e f long\n\t@process-tree spin {} link\n"
                                             "long: {}\n\t@process-tree spin {} long\n"
                                             "a b c d e f:\n\t@process-tree spin 15 $@\n",
                                             link_ms, long_needs, long_ms));
  return bench.sh(tree_in(mode) + "process-tree account make -j2");
}

void record_four_jobs_on_one_cpu(const workbench& bench, const std::string& mode,
                                 int milliseconds) {
  bench.out("taskset -c $(cut -d' ' -f39 /proc/self/stat) " + tree_in(mode) +
            fmt::format("sh -c 'for job in 1 2 3 4; do process-tree spin {} & done; wait'",
                        milliseconds));
}

void record_stages(const workbench& bench, const std::string& mode, const std::string& slow,
                   int microseconds) {
  std::string pipeline;
  for (const std::string place : {"first", "middle", "last"})
    pipeline += fmt::format("{}process-tree stage {} {}", pipeline.empty() ? "" : " | ",
                            place == slow ? microseconds : 200, place);
  bench.out(tree_in(mode) + "process-tree account sh -c '" + pipeline + "'");
  bench.valid("log");
  check_work_against_account(bench);
}

int rows_in(const workbench& bench) {
  return std::stoi(bench.figures(".engines | length"));
}

void record_short_runs(const workbench& bench, int count) {
  bench.out(fmt::format("ts-record -o log sh -c "
                        "'for each in $(seq {}); do process-tree spin 25; done'",
                        count));
}

int samples_with(const workbench& bench, const std::string& stack) {
  return std::stoi(
      bench.out("ts-prof --folded log | awk '/" + stack + "/ {sum += $NF} END {print sum + 0}'"));
}

} // namespace

TEST_SUITE_BEGIN("ts-record-tree");

TEST_CASE("a command is named by what tells it from the others of a build") {
  for (const auto& [command, name] : std::initializer_list<std::pair<std::string, std::string>>{
           {"/usr/bin/gzip -9", "gzip -9"},
           {"/usr/lib/gcc/cc1 -quiet -imultiarch x86_64-linux-gnu -MD a.d -I x.y src/parse.c "
            "-dumpbase parse.c -o /tmp/ccW2bHx9.s",
            "cc1 src/parse.c"},
           {"as --64 -o a.o /tmp/ccW2bHx9.s", "as a.o"},
           {"ld -plugin /lib/lto.so --build-id -pie -o app Scrt1.o a.o", "ld app"},
           {"cc -O2 -Wall -c a.c -o /home/someone/projects/thing/build/a.o", "cc a.o"},
           {"git pack-objects --local --delta-base-offset pack/.tmp-12-pack", "git pack-objects"},
           {"java -XX:+UseParallelGC -Xmx20g -Xss4m Main", "java Main"},
           {"", ""}})
    CHECK(name_for(command) == name);
  CHECK(tscope::recorder::command_name("x --" + std::string(5000, 'y')).size() == 60);
}

TEST_CASE("a build has one log, whose critical path has its commands") {
  for (const std::string& mode : kernel_modes()) {
    CAPTURE(mode);
    const workbench bench;
    const outcome result = record_build(bench, mode, "a b c d e f", 150, 50);
    CHECK(result.status == 0);
    CHECK_MESSAGE(contains(result.err, "wrote log (10 processes"), result.err);
    CHECK(bench.sh("ls *log*").out == "log\n");
    const loaded_log log = bench.valid("log");
    check_work_against_account(bench);
    CHECK(log.all(id_of("gate_pass")).size() == 9);
    const std::string on_path = commands_among(bench, ".path.threads[].name");
    for (const char* step : {"spin 150 long", "spin 50 link"})
      CHECK_MESSAGE(contains(on_path, step), on_path);
    CHECK(std::stod(bench.figures(".span_ns")) >= 200e6);
    if (mode != "switches") continue;
    // Ours, make's and its two jobs'.
    CHECK(rows_in(bench) <= 4);
    check_opens_in_threadscope(log.path());
  }
}

TEST_CASE("a command that runs alone is named") {
  scripted_threads script;
  script.is_tree = true;
  auto& compiler = script.add("cc long.c");
  auto& linker = script.add("ld app");
  compiler.run("compile", 700);
  linker.wait_for(compiler, "make");
  linker.run("link", 150);
  const std::string found = first_finding(workbench(script.bytes()));
  CHECK_MESSAGE(found.starts_with(R"(serial The command "cc long.c" runs alone for 700 ms)"),
                found);
}

TEST_CASE("the step that holds a real build back is named, and leads the critical path" *
          real_timing()) {
  for (const std::string& mode : kernel_modes()) {
    CAPTURE(mode);
    const workbench bench;
    CHECK(record_build(bench, mode, "a", 700, 150).status == 0);
    // Without records, an end may seem to come after the next start.
    CHECK(rows_in(bench) <= (mode == "switches" ? 4 : 5));
    const std::string found = first_finding(bench);
    CHECK_MESSAGE(found.starts_with(R"(serial The command "process-tree spin 700 long" runs)"),
                  found);
    CHECK(bench.figures(".path.threads[0, 1].name") ==
          "process-tree spin 700 long process-tree spin 150 link");
    CHECK(std::stod(bench.figures(".span_ns")) >= 850e6);
  }
}

TEST_CASE("jobs that only share a CPU do not depend on each other") {
  for (const std::string& mode : kernel_modes()) {
    CAPTURE(mode);
    const workbench bench;
    record_four_jobs_on_one_cpu(bench, mode, 50);
    CHECK(bench.figures(".cpus, .work_ns >= 200e6, .span_ns < 100e6") == "1 true true");
  }
}

TEST_CASE("replay forecasts more cores for the same jobs" * real_timing()) {
  for (const std::string& mode : kernel_modes()) {
    CAPTURE(mode);
    const workbench bench;
    record_four_jobs_on_one_cpu(bench, mode, 200);
    const auto speedup_on = [&](const std::string& cores) {
      return std::stod(bench.figures(".speedup[0].expected", "--cores " + cores + " log"));
    };
    CHECK(speedup_on("4") > 3.5);
    CHECK(speedup_on("16") < 4.1);
  }
}

TEST_CASE("a wait for a pipe is put down to the command at its other end") {
  for (const std::string& mode : kernel_modes()) {
    CAPTURE(mode);
    const workbench bench;
    record_stages(bench, mode, "middle", 1000);
    const std::string causes = bench.figures(R"(.waits[] | select(.reason != "join").caused_by)");
    CHECK_MESSAGE(contains(causes, "process-tree stage "), causes);
  }
}

TEST_CASE("the slow stage of a pipeline is blamed, wherever it is" * real_timing()) {
  for (const std::string& mode : kernel_modes())
    for (const std::string slow : {"first", "middle", "last"}) {
      CAPTURE(mode);
      CAPTURE(slow);
      const workbench bench;
      record_stages(bench, mode, slow, 2500);
      const std::string found = first_finding(bench);
      CHECK_MESSAGE(found.starts_with("stage The command \"process-tree stage 2500 " + slow),
                    found);
    }
}

TEST_CASE("the first screen has at most 40 lines, however much there is to say") {
  const workbench bench;
  bench.out("unprivileged totals ts-record -o log -- sh -c "
            "'seq 600000 | gzip | gzip -d | sort | sha256sum'");
  const strings screen = bench.lines("ts-stat log");
  CHECK(screen.size() <= 40);
  CHECK(contains(screen.at(1), bench.figures(".verdict").substr(0, 40)));
}

TEST_CASE("idle threads that the exit kills leave a valid log") {
  for (const std::string& mode : kernel_modes()) {
    CAPTURE(mode);
    const workbench bench;
    bench.out(tree_in(mode) + "process-tree helped 100");
    bench.valid("log");
  }
}

TEST_CASE("an idle thread that the exit kills is not the critical path" * real_timing()) {
  for (const std::string& mode : kernel_modes()) {
    CAPTURE(mode);
    const workbench bench;
    bench.out(tree_in(mode) + "process-tree helped 300");
    CHECK(bench.figures(".path.threads[0].name") == "process-tree (main)");
  }
}

TEST_CASE("children that our hooks do not reach are in the log too") {
  const workbench bench;
  bench.out("gcc -static -pthread -o static " + source("tests/programs/process_tree.c"));
  for (const std::string& mode : kernel_modes()) {
    CAPTURE(mode);
    bench.out(tree_in(mode) + "process-tree account sh -c './static spin 400; ./static many 20; "
                              "env -i $(which process-tree) spin 300; true'");
    bench.valid("log");
    check_work_against_account(bench);
    CHECK(commands_among(bench, ".threads[0, 1].name") == "process-tree spin 300 static spin 400");
  }
}

TEST_CASE("rows are reused, and a thousand short children are all counted") {
  for (const std::string& mode : kernel_modes()) {
    CAPTURE(mode);
    const workbench bench;
    bench.out(tree_in(mode) + "process-tree account process-tree many 1000");
    bench.valid("log");
    check_work_against_account(bench);
    CHECK(bench.figures(".threads | length") == "1002");
    // Without records, an end is known only at the next reading.
    CHECK(rows_in(bench) <= (mode == "switches" ? 6 : 512));
  }
}

TEST_CASE("a thousand short children need few rows, even without switch records" * real_timing()) {
  const workbench bench;
  bench.out(tree_in("totals") + "process-tree account process-tree many 1000");
  CHECK(rows_in(bench) <= 6);
}

TEST_CASE("any way of starting, waiting and ending gives a valid log") {
  for (const std::string& mode : kernel_modes())
    for (int seed = 1; seed <= 6; ++seed) {
      CAPTURE(mode);
      CAPTURE(seed);
      const workbench bench;
      bench.out(tree_in(mode) + fmt::format("process-tree random {} 3", seed));
      bench.valid("log");
      CHECK(bench.figures(".span_ns <= .work_ns") == "true");
    }
}

TEST_CASE("a program in a tree runs as it would, even under the strictest filter") {
  const workbench bench;
  const outcome alone = bench.sh("process-tree waits");
  REQUIRE(alone.out == "1 0 3 3 1 3\n");
  REQUIRE(alone.status == 5);
  const outcome traced = bench.sh("ts-record -o log process-tree waits");
  CHECK(traced.out == alone.out);
  CHECK(traced.status == alone.status);
  bench.valid("log");
  CHECK(bench.out("unset TSCOPE_SWITCHES;"
                  "ts-record --sample --duration 1s -o log env | grep ^TSCOPE | cut -d= -f1") ==
        "TSCOPE_RECORDER\n");
}

TEST_CASE("a tree's log is whole, however the run ends") {
  const std::string start =
      with_all_words +
      "ts-record -o log sh -c 'echo $$ >root; "
      "while ! test -e stop; do process-tree spin 5 step; done' & record=$!\n" +
      until("ts-dump log 2>/dev/null | grep 'spin 5 step' >/dev/null");
  const std::string recorder = "$(pgrep -P $record -f '^[^ ]*tscope-recorder')";
  for (const auto& [ending, marker] : std::initializer_list<std::pair<std::string, std::string>>{
           {"kill -9 $(cat root)", "log ends: SIGKILL"},
           {"kill -TERM $record", "log ends: SIGTERM"},
           {"kill -9 $record", "log ends: the end of the process"},
           {"kill -9 " + recorder + "; touch stop", "log_unfinished"}}) {
    CAPTURE(ending);
    const workbench bench;
    bench.out(start + ending + "; wait $record || true; flock log true");
    CHECK(contains(bench.out("ts-dump log"), marker));
    bench.valid("log");
  }
}

TEST_CASE("a child that outlives the program is not waited for, and the log says so") {
  const workbench bench;
  const outcome result =
      bench.sh("mkfifo gate; ts-record -o log sh -c "
               "'(read line <gate; process-tree many 3; echo late >gate) & process-tree spin 100'\n"
               "echo >gate; cat gate");
  CHECK(result.out == "late\n");
  CHECK_MESSAGE(contains(result.err, ") outlived the program"), result.err);
  bench.valid("log");
}

TEST_CASE("with a duration, the log goes on for a daemon") {
  for (const std::string& mode : kernel_modes()) {
    CAPTURE(mode);
    const workbench bench;
    bench.out(tree_in(mode) + "--duration 200s sh -c '(while kill -0 $$; do sleep 0.01; done; "
                              "process-tree spin 200 late) 2>&- &'");
    bench.valid("log");
    CHECK(bench.figures(".threads[].name | select(test(\"late\"))") ==
          "process-tree spin 200 late");
  }
}

TEST_CASE("a script's threaded child has its lock sites, in the one log") {
  for (const std::string& mode : kernel_modes()) {
    CAPTURE(mode);
    const workbench bench;
    bench.out(tree_in(mode) + "sh -c 'plain-threads waits; plain-threads waits; true'");
    CHECK(bench.lines("ls") == strings{"log"});
    CHECK(stops_for(bench.valid("log"), tscope::eventlog::stop_detail::semaphore) == 2);
    CHECK(
        contains(bench.out("ts-stat --waits log"), line_with("plain_threads.cpp", "// contended")));
  }
}

TEST_CASE("a running tree is recorded with the children that it has, and those that it starts") {
  for (const std::string& mode : kernel_modes()) {
    CAPTURE(mode);
    const workbench bench;
    bench.out("mkfifo gate; unprivileged switches sh -c "
              "'cat gate; process-tree spin 300 later; true' & root=$!\n" +
              until("pgrep -P $root -x cat >/dev/null") + tree_in(mode) +
              "--tree --pid $root & record=$!\n" + until("test -s log") +
              "echo >gate; wait $record");
    bench.valid("log");
    CHECK(bench.figures(".threads[0].name") == "process-tree spin 300 later");
    CHECK(contains(bench.figures(".threads[].name"), "cat gate"));
  }
}

TEST_CASE("samples of a tree are named, though their processes have gone") {
  if (skips_without_switches()) return;
  const workbench bench;
  record_short_runs(bench, 10);
  bench.valid("log");
  const std::string stacks = bench.out("ts-prof --folded log");
  CHECK_MESSAGE(!contains(stacks, "<unknown>"), stacks);
  CHECK_MESSAGE(contains(stacks, "main;crunch"), stacks);
}

TEST_CASE("short processes get at least half of their samples" * real_timing()) {
  if (skips_without_switches()) return;
  const workbench bench;
  record_short_runs(bench, 20);
  CHECK(samples_with(bench, "main;crunch") >= 25);
}

TEST_CASE("the kernel samples a thread while it blocks our signal") {
  if (skips_without_switches()) return;
  const workbench bench;
  bench.out("ts-record --sample -o log process-tree unreachable 200");
  CHECK(samples_with(bench, "with_signals_blocked;crunch") > 0);
  CHECK(samples_with(bench, "main;crunch") > 0);
}

TEST_CASE("the kernel's samples make up for ours, and nothing counts twice" * real_timing()) {
  if (skips_without_switches()) return;
  const workbench bench;
  bench.out("ts-record --sample -o log process-tree unreachable 400");
  // The kernel's timer also runs while a hypervisor has the CPU.
  CHECK(samples_with(bench, "with_signals_blocked;crunch") >= 30);
  CHECK(samples_with(bench, "with_signals_blocked;.*sigmask") <= 10);
  CHECK(samples_with(bench, "main;crunch") >= 35);
  CHECK(samples_with(bench, "main;crunch") <= 45);
}

TEST_CASE("a program that writes its own log is told how to have its children in it") {
  const workbench bench;
  write_file(bench / "parent.c", R"(#include <stdlib.h>
#include <tscope/trace.h>
int main(void) { TSCOPE_MESSAGE("start"); return system("process-tree spin 120"); })");
  bench.out("gcc -DPROFILE_PARALLEL parent.c -o parent -I" + source("include") + " " +
            built("runtime/libtscope.so") + " -Wl,-rpath," + built("runtime") +
            "; TSCOPE_OUTPUT=log ./parent; ts-record -o both ./parent");
  CHECK(bench.figures(".findings[].kind") == "children");
  CHECK(contains(bench.out("ts-stat log"), "\n   ts-record -- ./parent\n"));
  CHECK(!contains(bench.figures(".findings[].kind", "both"), "children"));
  CHECK(bench.valid("both").messages() == strings{"start"});
}

TEST_CASE("two commands that had one pid keep their own names") {
  const workbench bench;
  bench.out(with_all_words +
            "ts-record -o log sh -c "
            "'process-tree spin 120 one; sleep 0.1; process-tree spin 60 two; true'");
  const auto pid_of = [&](const std::string& rank) {
    return be(8, std::stoul(bench.figures(".threads[" + rank + "].pid")));
  };
  const std::string first = pid_of("0");
  const std::string second = pid_of("1");
  std::string bytes = read_file(bench / "log");
  for (std::size_t at = 0; (at = bytes.find(second, at)) != std::string::npos;)
    bytes.replace(at, second.size(), first);
  write_file(bench / "log", bytes);
  CHECK(bench.figures(".threads[0].pid == .threads[1].pid, .threads[0, 1].name") ==
        "true process-tree spin 120 one process-tree spin 60 two");
  CHECK(commands_among(bench, ".path.threads[].name") ==
        "process-tree spin 120 one process-tree spin 60 two");
}

TEST_CASE("a cut or merged tree keeps its commands") {
  const workbench bench;
  bench.out("export " + with_all_words +
            "; ts-record --tree -o whole sh -c 'process-tree spin 300 one; true'\n"
            "ts-record --tree -o other sh -c 'process-tree spin 100 two; true'\n"
            "all=$(ts-stat --json whole | jq .elapsed_ns); ts-merge -o both whole other\n"
            "ts-cut --from $((all / 3))ns --to $((all * 5 / 6))ns -o log whole");
  bench.valid("log");
  bench.valid("both");
  CHECK(bench.figures(".threads[0].name") == "process-tree spin 300 one");
  CHECK(bench.figures(".threads[0, 1].name", "both") ==
        "process-tree spin 300 one process-tree spin 100 two");
}

TEST_SUITE_END();

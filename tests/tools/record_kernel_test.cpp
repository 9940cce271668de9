// What ts-record learns from the kernel, as an ordinary user: with switch records, and with
// perf_event_open refused.
#include "tests/support/recording.hpp"
#include "tests/support/scripted_threads.hpp"

#include <cmath>

using namespace tscope::testing;
using tscope::eventlog::stop_detail;

namespace {

/// A run of a command that prints the nanoseconds of CPU time that it has used.
class accounted_run {
public:
  accounted_run(const std::string& mode, const std::string& command, const std::string& input = "")
      : has_switches(mode == "switches"),
        result(bench.sh(input + "TSCOPE_OUTPUT=log unprivileged " + mode + " " + command)) {
    INFO(result.err);
    REQUIRE(result.status == 0);
    CHECK(bench.figures(".cpu_time.from") == mode);
  }

  void check_work_is_cpu_time() const {
    // The program does not count its own start and exit.
    constexpr double ends_ns = 5e6;
    const double used = std::stod(result.out);
    CHECK(std::abs(std::stod(bench.figures(".work_ns")) - used) <=
          (has_switches ? 0.03 : 0.05) * used + ends_ns);
  }

  bool has_switches;
  workbench bench;
  outcome result;
};

template <class Judge>
void in_each_mode(const std::string& command, Judge judge, const std::string& input = "") {
  for (const std::string& mode : kernel_modes()) {
    CAPTURE(mode);
    CAPTURE(command);
    judge(accounted_run(mode, command, input));
  }
}

std::string on_one_cpu() {
  return "taskset -c $(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status) ";
}

/// The sites of the waits for this reason that took over 30 ms, sorted.
strings long_waits(const accounted_run& run, const std::string& reason) {
  return run.bench.lines("ts-stat --json log | jq -r '[.waits[] | select(.reason == \"" + reason +
                         "\" and .wait.most_ns > 3e7) | .site] | sort[]'");
}

/// Sorted.
strings lines_marked(const std::string& mark) {
  const strings lines = lines_of(read_file(source("tests/programs/cpu_users.c")));
  strings sites;
  for (std::size_t index = 0; index < lines.size(); ++index)
    if (lines[index].ends_with("// " + mark))
      sites.push_back(fmt::format("cpu_users.c:{}", index + 1));
  std::ranges::sort(sites);
  REQUIRE(!sites.empty());
  return sites;
}

void check_unhooked_wait(const accounted_run& run) {
  run.check_work_is_cpu_time();
  CHECK(run.bench.figures(".waits[0] | .reason, .wait.total_ns > 1e8") == "sleep true");
}

void check_kernel_entered_from_fill_pages(const workbench& bench) {
  CHECK(contains(bench.figures(R"(.findings[] | select(.kind == "kernel").text)"), "fill_pages"));
}

} // namespace

TEST_SUITE_BEGIN("ts-record-kernel");

TEST_CASE("many threads on one CPU do no more work than it can, as their user chose") {
  in_each_mode(on_one_cpu() + "ts-record cpu-users threads 16", [](const accounted_run& run) {
    run.check_work_is_cpu_time();
    CHECK(run.bench.figures(R"(.cpus, any(.findings[]; .kind == "affinity"), )"
                            R"(([.threads[] | select(.name | startswith("worker-"))] | length), )"
                            ".cpu_time.runnable_ns > 5 * .work_ns") == "1 false 16 true");
    const loaded_log log = run.bench.valid("log");
    if (!run.has_switches) return;
    check_opens_in_threadscope(log.path());
    std::uint64_t drawn = 0;
    for (std::uint16_t engine = 0; engine < 17; ++engine) drawn += busy_time(log, engine);
    CHECK(drawn <= log.events().back().time * 21 / 20);
  });
}

TEST_CASE("a refusal of switch records is said once, with its remedy, unless they are off") {
  const workbench bench;
  const std::string script = "unprivileged totals ts-record sh -c '/bin/true; /bin/true; :' 2>&1";
  const std::string said = bench.out("TSCOPE_SWITCHES=auto " + script + " | grep 'switch records'");
  CHECK(lines_of(said).size() == 1);
  CHECK(contains(said, "totals every 20 ms"));
  CHECK(contains(said, "perf_event"));
  CHECK(!contains(bench.out("TSCOPE_SWITCHES=off " + script), "switch records"));
  bench.out("TSCOPE_SWITCHES=off ts-record -o log true");
  CHECK(bench.figures(".cpu_time.from") == "totals");
}

TEST_CASE("a wait that no hook sees is still a wait") {
  // Totals show it only between readings, which come late on a busy machine.
  in_each_mode("ts-record cpu-users unhooked 3 50", check_unhooked_wait);
}

TEST_CASE("even totals show an unhooked wait of 300 ms" * real_timing()) {
  in_each_mode("ts-record cpu-users unhooked", check_unhooked_wait);
}

TEST_CASE("a long call is a wait only if it sleeps, even with totals alone") {
  const auto stops_in = [](const std::string& command) {
    const workbench bench;
    bench.out("TSCOPE_SWITCHES=off ts-record -o log " + command + " > /dev/null");
    return bench.lines("ts-dump log | grep 'context_stop.*status=read' || true").size();
  };
  // One of the first may be taken for a sleep of the loader's.
  CHECK(stops_in("dd if=/dev/zero bs=4M count=100") < 5);
  CHECK(stops_in("bash -c 'for each in {1..20}; do sleep 0.02; echo; done | cat'") >= 5);
}

TEST_CASE("each kind of call gives its wait a reason and a site") {
  in_each_mode("ts-record cpu-users calls", [](const accounted_run& run) {
    run.check_work_is_cpu_time();
    run.bench.valid("log");
    for (const std::string reason : {"read", "lock"})
      CHECK_MESSAGE(std::ranges::includes(long_waits(run, reason), lines_marked(reason)),
                    long_waits(run, reason));
  });
  in_each_mode("ts-record cpu-users cancellable", [](const accounted_run& run) {
    CHECK(long_waits(run, "poll") == lines_marked("cancellable"));
  });
}

TEST_CASE("no other call has a long wait" * real_timing()) {
  in_each_mode("ts-record cpu-users calls", [](const accounted_run& run) {
    for (const std::string reason : {"read", "lock"})
      CHECK(long_waits(run, reason) == lines_marked(reason));
  });
}

TEST_CASE("syncing and page faults are work only while they use a CPU") {
  in_each_mode("ts-record cpu-users disk 20 40",
               [](const accounted_run& run) { run.check_work_is_cpu_time(); });
  in_each_mode("ts-record --sample cpu-users faults 1 30", [](const accounted_run& run) {
    run.check_work_is_cpu_time();
    CHECK(run.bench.figures("([.threads[].page_faults] | add) >= 2 * 180 * 256") == "true");
    CHECK(contains(run.bench.out("ts-prof --folded log"), "fill_pages"));
  });
}

TEST_CASE("the finding of time in the kernel names the function that enters it") {
  scripted_threads script;
  auto& worker = script.add("worker");
  worker.run("compute", 200);
  worker.run_in_kernel("fill_pages", 100);
  const workbench bench(script.bytes());
  check_kernel_entered_from_fill_pages(bench);
  CHECK(!contains(bench.figures(R"(.findings[] | select(.kind == "kernel").text)"), "compute"));
}

TEST_CASE("real page faults are a finding, with their function" * real_timing()) {
  in_each_mode("ts-record --sample cpu-users faults",
               [](const accounted_run& run) { check_kernel_entered_from_fill_pages(run.bench); });
}

TEST_CASE("threads that no hook saw created get rows") {
  const auto judge = [](const accounted_run& run) {
    const loaded_log log = run.bench.valid("log");
    check_opens_in_threadscope(log.path());
    CHECK(log.engines() == 3);
    run.check_work_is_cpu_time();
  };
  in_each_mode("ts-record cpu-users unseen 2 50", judge,
               input_until("ts-stat --json log | jq '.engines | length == 3' | grep true"));
}

TEST_CASE("threads beyond 512 are in the totals, and the note names the limit") {
  const auto judge = [](const accounted_run& run) {
    run.check_work_is_cpu_time();
    CHECK(run.bench.figures(".threads | length") == "601");
    CHECK(contains(run.bench.figures(".caveats[]"), "only 512 threads"));
  };
  in_each_mode("ts-record cpu-users crowd", judge,
               input_until("sleep 0.3; (($(ts-dump --event thread_account log | grep -w done | "
                           "grep -o 'tid=[0-9]*' | sort -u | wc -l) >= 600))"));
}

TEST_CASE("a flight recorder and a folded log keep to CPU time") {
  for (const std::string way : {"ts-record --ring 1M", "env TSCOPE_GRAIN=10ms ts-record"})
    in_each_mode(way + " cpu-users helpers 8 30", [](const accounted_run& run) {
      run.bench.valid("log");
      run.check_work_is_cpu_time();
    });
}

TEST_CASE("a program built with the flag has the accounts too") {
  const accounted_run run("totals", on_one_cpu() + "env TSCOPE_ENGINES=4 scenarios fib 27");
  CHECK(run.result.err == "");
  CHECK(run.bench.figures(".cpus, (.threads | length), .work_ns <= .elapsed_ns") == "1 4 true");
}

TEST_CASE("a program whose filter allows only its own system calls survives") {
  const workbench bench;
  CHECK(bench.out("echo hello | ts-record -o log awkward-host confined") == "hello\n");
  bench.valid("log");
}

TEST_SUITE_END();

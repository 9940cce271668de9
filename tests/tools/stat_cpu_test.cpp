// What ts-stat makes of the kernel's accounts, on machines whose every millisecond is known.
#include "format/append.hpp"
#include "tests/support/scripted_threads.hpp"
#include "tests/support/simulated_machine.hpp"
#include "tests/support/tool_checks.hpp"
#include "tests/support/whole_log.hpp"

#include <random>

using namespace tscope::testing;
using tscope::eventlog::stop_detail;
using tscope::eventlog::stop_status;

namespace {

using scripts = std::vector<thread_script>;

thread_step computes(unsigned milliseconds) {
  return {thread_step::kind::computes, milliseconds};
}

thread_step reads(unsigned milliseconds) {
  return {thread_step::kind::waits, milliseconds, stop_status::read, stop_detail::none, "read.c:7"};
}

thread_step syncs(unsigned milliseconds) {
  return {thread_step::kind::waits, milliseconds, stop_status::write, stop_detail::disk,
          "sync.c:9"};
}

thread_step waits_unseen(unsigned milliseconds) {
  return {thread_step::kind::waits, milliseconds};
}

scripts workers(unsigned count, const std::vector<thread_step>& steps, unsigned repeats = 1) {
  scripts all;
  for (unsigned each = 0; each < count; ++each)
    all.push_back({"worker-" + std::to_string(each), steps, repeats});
  return all;
}

/// `filter` gives the same with switch records as with totals alone, and this is it.
std::string either_way(simulated_machine machine, const scripts& threads,
                       const std::string& filter) {
  strings results;
  for (const bool has_switches : {true, false}) {
    machine.has_switches = has_switches;
    results.push_back(workbench(machine.log_of(threads)).figures(filter));
  }
  CHECK(results[0] == results[1]);
  return results[0];
}

std::string findings_on(const simulated_machine& machine, const scripts& threads) {
  return either_way(machine, threads, ".findings[].kind");
}

} // namespace

TEST_SUITE_BEGIN("ts-stat-cpu");

TEST_CASE("threads that lose their CPU between holds of a lock do all the work inside them") {
  const thread_step holds{
      .is = thread_step::kind::holds_lock, .milliseconds = 1, .site = "lock.c:3"};
  CHECK(either_way({.cpus = 1}, workers(4, {computes(1), holds}, 50),
                   "(.holds[0].work_ns / 1e6 | round), (.speedup[-1].high * 10 | round)") ==
        "200 20");
}

TEST_CASE("on random machines, work is the CPU time, and the longest thread is the span") {
  for (unsigned seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const auto below = [&](unsigned limit) { return static_cast<unsigned>(random() % limit); };
    scripts threads(1 + below(9), {"thread", {}});
    unsigned work = 0;
    unsigned span = 0;
    for (thread_script& each : threads) {
      unsigned own = 0;
      for (unsigned round = 1 + below(12); round-- > 0;) {
        each.steps.push_back(std::array{reads, syncs, waits_unseen}[below(3)](1 + below(80)));
        each.steps.push_back(computes(1 + below(40)));
        own += each.steps.back().milliseconds;
      }
      work += own;
      span = std::max(own, span);
    }
    const simulated_machine machine{
        .cpus = 1 + below(4), .quota = 70 * below(2), .busy_programs = below(3)};
    CHECK(either_way(machine, threads,
                     ".work_ns, .span_ns, ([.threads[].cpu_ns] | add) | . / 1e6 | round") ==
          fmt::format("{0} {1} {0}", work, span));
  }
}

TEST_CASE("an excerpt with a single reading has the work of its window") {
  simulated_machine machine{.cpus = 1};
  machine.has_switches = false;
  const workbench bench(machine.log_of(workers(2, {computes(400)})));
  bench.out("ts-cut --from 390ms --to 410ms -o part log");
  CHECK(bench.valid("part").count(id_of("process_account")) == 1);
  CHECK(bench.figures(".work_ns / 1e6 | round", "part") == "20");
}

TEST_CASE("a thread's time is on a CPU, runnable or blocked") {
  const scripts threads =
      workers(2, {computes(100), {thread_step::kind::takes_page_faults, 50}, reads(200)});
  CHECK(either_way({.cpus = 1}, threads,
                   ".cpus, (.cpu_time | .on_cpu_ns, .kernel_ns, .runnable_ns, .blocked_ns | . / "
                   "1e6), .threads[0].page_faults") == "1 300 100 299 400 25000");
  CHECK(either_way({.cpus = 4, .quota = 150}, threads, ".cpus") == "1.5");
}

TEST_CASE("a reading after a thread's end is another thread's only if that can be so young") {
  const auto threads_if_then_runnable_for = [](std::uint64_t runnable) {
    using namespace tscope::eventlog;
    constexpr std::uint64_t millisecond = 1'000'000;
    std::string events;
    append<"cpus">(events, 0, 2, 0, millisecond, false, true);
    append<"process_account">(events, 0, 7, 0, 0, 0, 0, false, 0);
    append<"thread_account">(events, 100 * millisecond, 7, 8, 2 * millisecond, 0, 70 * millisecond,
                             0, 0, 0, account_state::ended, std::string("one"));
    append<"thread_account">(events, 110 * millisecond, 7, 8, millisecond, 0,
                             runnable * millisecond, 0, 0, 0, account_state::ended,
                             std::string("one"));
    append<"process_account">(events, 120 * millisecond, 7, 3 * millisecond, 0, 0, 0, false, 0);
    return workbench(whole_log({{no_engine, events}}, 120 * millisecond))
        .figures(".threads | length");
  };
  CHECK(threads_if_then_runnable_for(5) == "2");
  CHECK(threads_if_then_runnable_for(50) == "1");
}

TEST_CASE("a thread id that gets an engine again after its end is another thread's") {
  using namespace tscope::eventlog;
  std::map<std::uint16_t, std::string> events;
  append<"cpus">(events[no_engine], 0, 2, 0, 1000, false, true);
  append<"process_account">(events[no_engine], 0, 7, 0, 0, 0, 0, false, 0);
  for (const std::uint64_t round : {1U, 2U, 3U}) {
    append<"thread_create">(events[0], 1000 * round, round, 0, 8);
    append<"engine_delete">(events[0], 1000 * round + 500, 0);
    append<"thread_account">(events[no_engine], 1000 * round + 500, 7, 8, 100 * round, 0, 0, 0, 0,
                             0, account_state::ended, std::string("one"));
  }
  append<"process_account">(events[no_engine], 4000, 7, 600, 0, 0, 0, false, 0);
  CHECK(workbench(whole_log(events, 4000)).figures(".threads[].cpu_ns") == "300 200 100");
}

TEST_CASE("each finding from the kernel has a run that gets it first, and one that does not") {
  const scripts two = workers(2, {computes(400)});
  CHECK(findings_on({}, two) == "");
  // That is how to record for a forecast, and it costs next to nothing.
  CHECK(findings_on({}, workers(16, {computes(50)})) == "");
  CHECK(contains(either_way({}, workers(16, {computes(50)}), ".verdict"),
                 "threads want to run at once"));
  CHECK(findings_on({.busy_programs = 2}, two) == "other_programs");
  CHECK(findings_on({.quota = 100}, two).starts_with("throttled"));
  CHECK(findings_on({.quota = 200}, two) == "");

  CHECK(either_way({}, workers(2, {computes(1), syncs(4)}, 100), ".findings[] | .kind, .site") ==
        "io sync.c:9");
  CHECK(findings_on({}, workers(2, {computes(100), syncs(4)})) == "");
  CHECK(either_way({}, {{"sort", {reads(900), computes(20)}}}, ".findings[0] | .kind, .site") ==
        "io read.c:7");

  for (const auto& [cause, evidence] :
       {std::pair{thread_step::kind::takes_page_faults, "with 300,000 page faults"},
        {thread_step::kind::in_system_calls, "in system calls"}}) {
    const std::string found =
        either_way({}, workers(2, {computes(100), {cause, 300}}), ".findings[] | .kind, .text");
    CHECK(found.starts_with("kernel 600 ms of the work"));
    CHECK(contains(found, evidence));
    CHECK(findings_on({}, workers(2, {computes(380), {cause, 20}})) == "");
  }
}

TEST_CASE("threads that are bound to one CPU of several are told so") {
  const auto findings_with = [](unsigned available) {
    std::string log = simulated_machine{.cpus = 1}.log_of(workers(2, {computes(200)}));
    std::string bindings;
    for (const std::string& tid : workbench(log).lines("ts-stat --json log | jq '.threads[].tid'"))
      tscope::eventlog::append<"binding">(bindings, 0, std::stoul(tid), 3U, 1U, available);
    log.insert(log.size() - tscope::eventlog::end_marker.size(), bindings);
    return workbench(log).figures(".findings[] | .kind, (.at_stake_ns / 1e7 | round), .text");
  };
  CHECK(findings_with(4).starts_with("affinity 20 2 threads are bound to CPU 3, of the 4"));
  CHECK(findings_with(1) == "");
}

TEST_CASE("idle helpers are no finding, and the verdict says whether the cores were busy") {
  scripts threads = workers(2, {computes(400)});
  threads.push_back({"listener", {reads(400)}});
  threads.push_back({"timer", {waits_unseen(400)}});
  const std::string said = either_way({}, threads, "(.findings | length), .verdict");
  CHECK(said.starts_with("0 The program keeps its 2 CPUs busy"));
  CHECK(contains(said, "Without samples, the log cannot tell whether that work is useful"));

  const std::string on_many =
      workbench(simulated_machine{.cpus = 8}.log_of(workers(2, {computes(400)})))
          .out("ts-stat log | tr -s ' \n' ' '");
  CHECK(!contains(on_many, "No findings"));
  CHECK(contains(on_many, "Work fills only 25.0% of the time of its 8 CPUs"));
}

TEST_CASE("a run that is hardly longer than the tracer's start is not judged") {
  const auto verdict_after = [](unsigned milliseconds) {
    return workbench(simulated_machine{.cpus = 8}.log_of(workers(2, {computes(milliseconds)})))
        .figures(".verdict");
  };
  CHECK(contains(verdict_after(4), "too short to judge"));
  CHECK(contains(verdict_after(40), "It has only 2"));
}

TEST_CASE("like threads are grouped, and waits are listed by reason and site") {
  scripts threads{{"server", {reads(30), computes(10), waits_unseen(60)}, 2}};
  for (const thread_script& each : workers(3, {computes(50), syncs(10)})) threads.push_back(each);
  const workbench bench(simulated_machine{.cpus = 4}.log_of(threads));
  const std::string tables = bench.out("ts-stat --threads --waits log | tr -s ' '");
  for (const std::string row : {"worker-* 3 150 ms", "server (main) 1 20 ms", "unknown - 2 120 ms",
                                "read read.c:7 2 60 ms", "disk sync.c:9 3 30 ms"}) {
    CHECK_MESSAGE(contains(tables, row), tables);
    CHECK(contains(bench.out("ts-stat --details log | tr -s ' '"), row));
  }
}

TEST_CASE("totals say how coarse they are, and a log without them that it overcounts") {
  const scripts threads = workers(8, {computes(100)});
  const workbench bench(simulated_machine{.has_switches = false}.log_of(threads));
  CHECK(contains(bench.out("ts-stat --details log"), "from totals every 50 ms"));
  CHECK(contains(bench.figures(".caveats[]"), "off their CPUs for 7"));
  write_file(bench / "log",
             simulated_machine{.has_switches = false, .has_accounts = false}.log_of(threads));
  CHECK(bench.figures(".span_is, .cpu_time, .work_ns > 3e9") == "approximate null true");
  CHECK(contains(bench.figures(".caveats[]"), "more engines show as working than the 2 CPUs"));
}

TEST_CASE("a window, a part and a merged log all keep to CPU time") {
  for (const bool has_switches : {true, false}) {
    CAPTURE(has_switches);
    const workbench bench(
        simulated_machine{.has_switches = has_switches}.log_of(workers(8, {computes(250)})));
    bench.out("ts-cut --from 220ms --to 720ms -o part log; ts-cut --engine 1,2 -o two log;"
              "ts-merge -o twice log log");
    const auto work_in = [&](const std::string& arguments) {
      return bench.figures(".work_ns / 1e7 | round", arguments);
    };
    CHECK(work_in("--from 220ms --to 720ms log") == "100");
    CHECK(work_in("part") == "100");
    CHECK(work_in("two") == "50");
    CHECK(work_in("twice") == "400");
  }
}

TEST_CASE("an overview that has no room for the accounts says so" * large_log()) {
  const workbench bench(simulated_machine{}.log_of(workers(2, {computes(1), reads(1)}, 10'000)));
  bench.out("ts-cut --fit 500K -o overview log");
  CHECK(contains(bench.figures(".caveats[]", "overview"), "lacks the kernel's accounts"));
}

TEST_CASE("time that the hypervisor stole is named, and not put down to other programs") {
  scripted_threads script;
  script.stolen = 900'000'000;
  for (const char* name : {"a", "b", "c"}) script.add(name).run("work", 1000);
  const workbench bench(script.bytes());
  CHECK(bench.figures(".cpu_time | .stolen_ns, .other_programs_ns") == "900000000 0");
  CHECK(bench.figures(".findings[0].kind") == "stolen");
  CHECK(contains(bench.out("ts-stat --details log"), "stolen by the hypervisor 22.5%"));
}

TEST_SUITE_END();

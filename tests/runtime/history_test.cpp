// What the recorder makes of facts, with no clock and no kernel.
#include "tests/support/log_of_facts.hpp"
#include "tests/support/tool_checks.hpp"

namespace history_test {
namespace {

using namespace tscope::recorder;
using namespace tscope::testing;
using enum thread_state;
using tscope::eventlog::append;
using tscope::eventlog::stop_detail;
using tscope::eventlog::stop_status;

constexpr pid_t worker = root_of_facts;
constexpr pid_t helper = worker + 1;
constexpr pid_t other_helper = worker + 2;
constexpr pid_t child_process = 20;
constexpr std::uint64_t ms = 1'000'000;

/// The worker has begun, and the kernel tells of its switches or does not.
facts starting(bool is_followed = true) {
  return {{0, 0, 0, followed{is_followed}},
          {0, worker, worker, began{.state = on_cpu}},
          {0, 0, 0, round_ended{}}};
}

facts operator+(facts all, const facts& more) {
  all.insert(all.end(), more.begin(), more.end());
  return all;
}

account_read having_used(std::uint64_t cpu, bool is_running = true) {
  tscope::kernel::thread_account account;
  account.cpu = cpu;
  account.is_running = is_running;
  return {account};
}

/// The log ends after a second, and is valid.
struct made_log : workbench {
  explicit made_log(const facts& all)
      : workbench(log_of(all + facts{{999 * ms, 0, 0, round_ended{}}}, 1000 * ms)) {
    CHECK(loaded_log(*this / "log").findings() == "");
  }

  /// Each stop and wake-up, as "MS ROW REASON EVIDENCE" or "MS ROW wakes ROW EVIDENCE".
  [[nodiscard]] strings waits() const {
    return lines(R"jq(ts-dump --format json log | jq -rs '
      foreach .[] as $each ({}; .line = null | ($each.engine | tostring) as $row |
        if $each.event == "evidence" then .[$row] = $each.source
        elif $each.event == "context_stop" or $each.event == "context_wake" then
          .line = "\($each.time_ns / 1e6 | round) \($row) \($each.reason // "wakes \($each.on)") \(.[$row] // "hook")"
          | del(.[$row])
        else . end; .line // empty) | select(test("finished|log_end") | not)')jq");
  }
};

struct change {
  std::uint64_t microseconds;
  pid_t thread;
  thread_state to;
};

/// The worker starts two helpers, which go to sleep. Then come the `changes`, after 100 ms.
strings wakes_after(std::initializer_list<change> changes) {
  facts all = starting();
  for (const pid_t each : {helper, other_helper})
    all = all + facts{{1000, worker, each, began{worker, worker, on_cpu}},
                      {50'000, worker, each, switched{blocked}},
                      {60'000, worker, each, seen_waiting{wait_kind::sleep}}};
  for (const auto& [microseconds, thread, to] : changes) {
    all.push_back({100 * ms + 1000 * microseconds, worker, thread, switched{to}});
    if (to == thread_state::ended) all.back().what = tscope::recorder::ended{};
  }
  strings found;
  for (const std::string& each : made_log(all).waits())
    if (contains(each, "wakes")) found.push_back(each.substr(each.find(' ') + 1));
  std::ranges::sort(found);
  return found;
}

constexpr thread_state gone = thread_state::ended;
const strings one_killed{"0 wakes 1 inferred"};
const strings both_killed{"0 wakes 1 inferred", "0 wakes 2 inferred"};

/// The worker has hooks, which log these events.
facts with_hooks_logging(const std::string& events) {
  return {{ms, worker, worker, attached{1, std::make_shared<hooked_process>(), 0, true}},
          {999 * ms, worker, worker, logged{1, events}}};
}

std::string slow_read(std::uint64_t from, std::uint64_t to) {
  std::string event;
  append<"slow_call">(event, to, to - from, 0, stop_status::read, stop_detail::none);
  return event;
}

TEST_SUITE_BEGIN("history");

TEST_CASE("a log ends with the job's last thread, however late the recorder hears of that") {
  const facts all = starting() + facts{{100 * ms, worker, worker, tscope::recorder::ended{}},
                                       {400 * ms, 0, 0, round_ended{.of_recorder = 200 * ms}}};
  const workbench bench(log_of(all, 400 * ms));
  CHECK(loaded_log(bench / "log").findings() == "");
  CHECK(bench.figures("[.elapsed_ns, .cpu_time.tracer_ns] | map(. / 1e6 | round) | tostring") ==
        "[100,50]");
}

TEST_CASE("waking a scheduler's idle thread does not wake the context that it last ran") {
  std::string events;
  append<"context_create">(events, 10 * ms, 1000);
  append<"context_run">(events, 10 * ms, 1000);
  append<"context_stop">(events, 20 * ms, 1000, stop_status::blocked, stop_detail::join);
  const strings waits = made_log(starting() + with_hooks_logging(events) +
                                 facts{{0, 0, 0, all_wakers{true}},
                                       {1000, worker, helper, began{worker, worker, on_cpu}},
                                       {30 * ms, worker, worker, switched{blocked}},
                                       {40 * ms, worker, helper, woke{worker}},
                                       {41 * ms, worker, worker, switched{on_cpu}}})
                            .waits();
  CHECK(std::ranges::count(waits, "20 0 join hook") == 1);
  CHECK(
      std::ranges::none_of(waits, [](const std::string& each) { return contains(each, "wakes"); }));
}

TEST_CASE("a thread that wakes only to end is killed by the one that exits") {
  CHECK(wakes_after({{0, helper, on_cpu},
                     {10, helper, gone},
                     {20, worker, gone},
                     {30, other_helper, on_cpu},
                     {40, other_helper, gone}}) == both_killed);
}

TEST_CASE("also when it is preempted on its way out") {
  CHECK(wakes_after({{0, worker, gone},
                     {10, helper, on_cpu},
                     {20, helper, preempted},
                     {3000, helper, on_cpu},
                     {3010, helper, gone},
                     {3020, other_helper, on_cpu},
                     {3030, other_helper, gone}}) == both_killed);
}

TEST_CASE("also when the killed threads take the killer's CPU") {
  CHECK(wakes_after({{0, worker, preempted},
                     {1, helper, on_cpu},
                     {5, other_helper, on_cpu},
                     {10, helper, gone},
                     {15, other_helper, preempted},
                     {100, worker, on_cpu},
                     {110, worker, gone},
                     {200, other_helper, on_cpu},
                     {210, other_helper, gone}}) == both_killed);
}

TEST_CASE("also when the last of them frees the process's memory") {
  CHECK(wakes_after({{0, worker, gone},
                     {10, helper, on_cpu},
                     {20, helper, gone},
                     {30, other_helper, on_cpu},
                     {8000, other_helper, gone}}) == both_killed);
}

TEST_CASE("a thread that wakes and works is not killed, and nor is one that wakes much later") {
  CHECK(wakes_after({{0, helper, on_cpu}, {5000, helper, gone}}).empty());
  CHECK(wakes_after({{0, helper, on_cpu},
                     {10, helper, gone},
                     {20, worker, gone},
                     {50'000, other_helper, on_cpu},
                     {58'000, other_helper, gone}}) == one_killed);
}

TEST_CASE("without switch records, a short child that a reading catches is not made a long one") {
  const auto end_after_running_for = [](std::uint64_t length) {
    constexpr std::uint64_t read_at = 1000 * ms;
    estimated_runs estimates;
    facts made;
    estimates.add({read_at - length, worker, worker, began{.state = on_cpu}}, made);
    estimates.add({read_at, worker, worker, having_used(length)}, made);
    estimates.add({read_at + 80 * ms, worker, worker, tscope::recorder::ended{false}}, made);
    return made.back().time - read_at;
  };
  CHECK(end_after_running_for(300'000) == 300'000);
  CHECK(end_after_running_for(500 * ms) == 40 * ms);
}

TEST_CASE("a reason is the kernel's where it was seen, and inferred where it is the usual one") {
  const made_log log(starting() + facts{{10 * ms, worker, worker, switched{preempted}},
                                        {20 * ms, worker, worker, switched{on_cpu}},
                                        {30 * ms, worker, worker, switched{blocked}},
                                        {40 * ms, worker, worker, seen_waiting{wait_kind::sleep}},
                                        {50 * ms, worker, worker, switched{on_cpu}},
                                        {60 * ms, worker, worker, switched{blocked}},
                                        {70 * ms, worker, worker, switched{on_cpu}}});
  CHECK(log.waits() ==
        strings{"10 0 preempted kernel", "30 0 sleep kernel", "60 0 sleep inferred"});
}

TEST_CASE("the kernel gives a wait its times, and a hook its reason") {
  const facts switches{{30 * ms, worker, worker, switched{blocked}},
                       {50 * ms, worker, worker, switched{on_cpu}}};
  const facts hooks = with_hooks_logging(slow_read(20 * ms, 60 * ms));
  CHECK(made_log(starting() + hooks + switches).waits() == strings{"30 0 read hook"});
  CHECK(made_log(starting(false) + hooks).waits() == strings{"20 0 read hook"});
  // It was at work in the kernel.
  CHECK(made_log(starting() + hooks).waits().empty());
}

TEST_CASE("a thread that is killed in a wait has waited until then") {
  std::string last_totals;
  append<"spark_counters">(last_totals, 20 * ms, 0, 0, 0, 0, 0, 0, 0);
  facts all =
      starting() + with_hooks_logging("") + facts{{30 * ms, worker, worker, switched{blocked}}};
  job_threads threads({});
  threads.add(all);
  threads.advance(100 * ms, 100 * ms);
  threads.add({{900 * ms, worker, worker, logged{1, last_totals}}});
  threads.advance(900 * ms, 900 * ms);
  CHECK(threads.rows.all().front().output().state.running_context() == 0);
}

TEST_CASE("a wait that hooks have logged is not repeated for the kernel's record of it") {
  std::string events;
  const std::uint32_t own = tscope::trace::own_context_of(0);
  append<"context_stop">(events, 20 * ms, own, stop_status::blocked, stop_detail::lock);
  append<"context_run">(events, 60 * ms, own);
  const made_log log(starting() + with_hooks_logging(events) +
                     facts{{30 * ms, worker, worker, switched{blocked}},
                           {50 * ms, worker, worker, switched{on_cpu}}});
  CHECK(log.waits() == strings{"20 0 lock hook"});
}

TEST_CASE("a new thread that waits before it has hooks is not taken to join one that ends") {
  const facts helpers{{1 * ms, worker, helper, began{worker, worker, on_cpu}},
                      {1 * ms, worker, other_helper, began{worker, worker, on_cpu}},
                      {2 * ms, worker, helper, switched{blocked}},
                      {30 * ms, worker, other_helper, tscope::recorder::ended{}},
                      {31 * ms, worker, helper, switched{on_cpu}}};
  const auto wakes_in = [](const facts& all) {
    return std::ranges::count_if(made_log(all).waits(),
                                 [](const std::string& each) { return contains(each, "wakes"); });
  };
  CHECK(wakes_in(starting() + helpers) == 1);
  CHECK(wakes_in(starting() + with_hooks_logging("") + helpers) == 0);
}

TEST_CASE("a child that seems to start while its parent waits still follows from the parent") {
  std::string events;
  append<"context_stop">(events, 20 * ms, tscope::trace::own_context_of(0), stop_status::blocked,
                         stop_detail::join);
  const made_log log(starting(false) + with_hooks_logging(events) +
                     facts{{25 * ms, child_process, child_process, began{worker, 0, on_cpu}}});
  CHECK(log.story("--engine 0 --from 24ms --event context_run,context_create log") ==
        strings{"0 context_run context=1", "0 context_create context=2"});
}

TEST_CASE("a child's CPU time counts once, and only from the start of the log") {
  const auto total_after = [](began start, const facts& waits) {
    const made_log log(starting() + with_hooks_logging("") + waits +
                       facts{{2 * ms, child_process, child_process, start},
                             {100 * ms, child_process, child_process, tscope::recorder::ended{}}});
    return log.out("ts-dump --event process_account log | grep -o ' cpu_ns=[0-9]*' | tail -n 1");
  };
  const fact reaping{200 * ms, worker, worker, waited{child_process, {98 * ms}}};
  const fact of_a_stop{50 * ms, worker, worker, waited{0, {48 * ms}}};
  const fact by_debugger{250 * ms, worker, worker, reaping.what};
  CHECK(total_after({worker, worker, on_cpu}, {reaping, of_a_stop, by_debugger}) ==
        " cpu_ns=98000000\n");
  CHECK(total_after({worker, 0, on_cpu, 0, true},
                    {{200 * ms, worker, worker, waited{child_process, {900 * ms}}}}) ==
        " cpu_ns=98000000\n");
}

TEST_CASE("the reader of a pipe is woken by the process at its other end") {
  const made_log log(starting() +
                     facts{{10 * ms, child_process, child_process, began{worker, worker, on_cpu}},
                           {11 * ms, worker, worker, pipes_read{{{7, false}}}},
                           {11 * ms, child_process, child_process, pipes_read{{{7, true}}}},
                           {20 * ms, worker, worker, switched{blocked}},
                           {30 * ms, worker, worker, seen_waiting{wait_kind::pipe_read}},
                           {50 * ms, worker, worker, switched{on_cpu}}});
  CHECK(log.waits() == strings{"20 0 read kernel", "50 1 wakes 0 inferred"});
}

TEST_CASE("an exec by another thread than the first loses no work, and counts none twice") {
  const made_log log(starting() +
                     facts{{ms, worker, helper, began{worker, worker, on_cpu}},
                           {2 * ms, worker, worker, switched{blocked}},
                           {200 * ms, worker, worker, having_used(2 * ms, false)},
                           {200 * ms, worker, helper, having_used(199 * ms)},
                           {300 * ms, worker, worker, tscope::recorder::ended{}},
                           {301 * ms, worker, worker, renamed{renamed::source::exec, "next"}},
                           {500 * ms, worker, worker, having_used(499 * ms)},
                           {601 * ms, worker, worker, tscope::recorder::ended{}}});
  CHECK(log.figures(".work_ns / 1e7 | round") == "60");
}

TEST_CASE("a buffer that the program has overwritten is a loss, and the log goes on") {
  const made_log log(starting() + with_hooks_logging(std::string(100, '\xee')) +
                     facts{{30 * ms, worker, worker, switched{preempted}}});
  CHECK(loaded_log(log / "log").events_lost() == 1);
  CHECK(log.waits() == strings{"30 0 preempted kernel"});
}

TEST_CASE("a loop of calls in vain is one stop, also across a preemption") {
  const strings waits = made_log(starting() + with_hooks_logging("") +
                                 facts{{100 * ms, worker, worker, spun{0}},
                                       {150 * ms, worker, worker, switched{preempted}},
                                       {160 * ms, worker, worker, switched{on_cpu}},
                                       {300 * ms, worker, worker, spun{}}})
                            .waits();
  CHECK(waits == strings{"100 0 spinning hook"});
}

TEST_SUITE_END();

} // namespace
} // namespace history_test

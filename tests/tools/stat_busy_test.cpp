// What ts-stat says of threads that are busy for nothing, from stored samples.
#include "tests/support/scripted_threads.hpp"
#include "tests/support/tool_checks.hpp"

namespace stat_busy_test {
namespace {

using namespace tscope::testing;
using tscope::eventlog::sample_use;
using tscope::eventlog::storage_kind;
using doing = scripted_threads::thread::doing;

scripted_threads::thread& add_worker(scripted_threads& script) {
  script.cpus = 2;
  return script.add("worker");
}

/// Each of two threads does its own for half of its time.
workbench two_doing(const std::string& function, const std::array<doing, 2>& each) {
  scripted_threads script;
  for (doing own : each) {
    auto& thread = add_worker(script);
    for (int round = 0; round < 100; ++round) {
      thread.run_doing(function, 3, own);
      own.place += 3 * own.step;
      thread.run(function.substr(function.find(';') + 1), 2);
    }
  }
  return workbench(script.bytes());
}

std::string first_finding(const workbench& bench) {
  return bench.figures(".findings[0] | .kind, .text, .remedy");
}

void check_mentions(const std::string& text, const strings& parts) {
  for (const std::string& part : parts) CHECK_MESSAGE(contains(text, part), text, " lacks ", part);
}

TEST_SUITE_BEGIN("ts-stat-busy");

TEST_CASE("spinning is no work, and its cause is what the other thread runs meanwhile") {
  scripted_threads script;
  add_worker(script).run("shade_sky", 500);
  auto& waiter = add_worker(script);
  waiter.run("shade_ground", 50);
  waiter.run_doing("cpu_relax;settle_frame", 450, {sample_use::pause});
  const workbench bench(script.bytes());
  check_mentions(first_finding(bench),
                 {"spinning Threads spin for 4", "in settle_frame (settle_frame.c:1)",
                  "the others run shade_sky (100%)"});
  CHECK(bench.figures("(.work_ns, .cpu_time.spinning_ns | . / 1e7 | round), (.speedup[0].expected "
                      "* 10 | round)") == "55 45 11");
  CHECK(bench.figures(".repairs[0].name") == "shade_sky");
  CHECK(contains(bench.out("ts-prof --folded log"), "<spinning> 450"));
}

TEST_CASE("the remedy for a pool that is known names its setting") {
  scripted_threads script;
  add_worker(script).run("interpret", 500);
  add_worker(script).run_doing("openblas_thread_server", 500, {sample_use::yield});
  check_mentions(first_finding(workbench(script.bytes())),
                 {"calling sched_yield", "OPENBLAS_THREAD_TIMEOUT"});
}

TEST_CASE("a folded wait is not taken out of the work again by its samples") {
  scripted_threads script;
  add_worker(script).run("long_part", 400);
  auto& waiter = add_worker(script);
  waiter.wait(1, tscope::eventlog::stop_status::blocked, "barrier.c:1",
              tscope::eventlog::stop_detail::spin_lock);
  waiter.fold_waits("barrier", 20, {sample_use::none});
  for (int round = 0; round < 9; ++round) waiter.fold_waits("barrier", 20, {sample_use::pause});
  waiter.run("short_part", 200);
  CHECK(workbench(script.bytes()).figures(".work_ns / 1e7 | round") == "60");
}

TEST_CASE("threads that write different bytes of a line share it falsely") {
  const workbench bench =
      two_doing("count", {{{sample_use::write, 64, "hits[0]", storage_kind::global},
                           {sample_use::write, 72, "hits[1]", storage_kind::global}}});
  check_mentions(first_finding(bench),
                 {"shared_line False sharing: 2 threads worker", "hits[0] and hits[1]",
                  "written in count (count.c:1)", "alignas(64)"});
  CHECK(bench.figures(".speedup[0] | .expected, .low < 1, .high > 1.9") == "null true true");
  CHECK(contains(bench.figures(".forecast.conclusion"), "one"));
  CHECK(!contains(bench.figures(".verdict"), "No findings"));
}

TEST_CASE("the same bytes are shared truly, and the remedy fits what they are") {
  const doing update{sample_use::atomic, 64, "", storage_kind::heap};
  check_mentions(first_finding(two_doing("count", {update, update})),
                 {"shared_line True sharing", "on the heap", "a value of its own"});
  check_mentions(
      first_finding(two_doing("std::_Sp_counted_base::_M_release;pass", {update, update})),
      {"reference count"});
  check_mentions(first_finding(two_doing("libc:pthread_rwlock_rdlock;look_up", {update, update})),
                 {"Even readers"});
}

TEST_CASE("a lock inside the C library is named with its caller, and has its time in the kernel") {
  const workbench bench =
      two_doing("libc:rand;throw_darts", {{{sample_use::atomic, 64}, {sample_use::futex}}});
  check_mentions(
      first_finding(bench),
      {"lock 2 threads contend for a lock inside rand, called from throw_darts", "rand_r"});
  CHECK(bench.figures(".findings | length") == "1");
}

TEST_CASE("threads that map memory all the time slow each other down") {
  const workbench bench =
      two_doing("libc:munmap;fill", {{{sample_use::mapping}, {sample_use::mapping}}});
  check_mentions(first_finding(bench), {"kernel ", "each other", "fill"});
}

TEST_CASE("a stream through more memory than caches hold has only a range") {
  const auto streaming = [](std::uint64_t step) {
    return two_doing("scale", {{{.use = sample_use::stream, .place = 64, .step = step},
                                {.use = sample_use::stream, .place = 64'000, .step = step}}});
  };
  const workbench large = streaming(64);
  CHECK(large.figures(".speedup[0].expected, .forecast.limit.kind") == "null memory");
  CHECK(contains(large.figures(".forecast.doubts[]"), "mostly in scale, only streams"));
  CHECK(streaming(0)
            .figures(".verdict")
            .starts_with("No findings. The program keeps its 2 CPUs busy"));
}

TEST_SUITE_END();

} // namespace
} // namespace stat_busy_test

// What is inferred of the ends of threads that are watched from outside.
#include "observer/estimated_runs.hpp"
#include "observer/history.hpp"

#include <doctest/doctest.h>

namespace history_test {
namespace {

using namespace tscope::observer;
using enum thread_state;

/// Their ids are their contexts too.
constexpr pid_t worker = 1;
constexpr pid_t helper = 2;
constexpr pid_t other_helper = 3;

struct change {
  std::uint64_t microseconds;
  pid_t thread;
  thread_state to;
};

struct wake {
  std::uint32_t waker;
  std::uint32_t woken;

  bool operator==(const wake&) const = default;
};

using wakes = std::vector<wake>;

/// The worker starts two helpers, which go to sleep. Then come the `changes`, after 100 ms.
wakes wakes_after(std::initializer_list<change> changes) {
  step_queue steps;
  job_accounts accounts(worker, true);
  history job(steps, accounts, true);
  job.add({0, worker, worker, began{.state = on_cpu}});
  for (const pid_t each : {helper, other_helper}) {
    job.add({1000, worker, each, began{worker, worker, on_cpu}});
    job.add({50'000, worker, each, switched{blocked}});
    job.add({60'000, worker, each, seen_waiting{wait_kind::sleep}});
  }
  for (const auto& [microseconds, thread, to] : changes) {
    observation next{100'000'000 + 1000 * microseconds, worker, thread, switched{to}};
    if (to == thread_state::ended) next.what = tscope::observer::ended{};
    job.add(next);
  }
  constexpr std::uint64_t end = 1'000'000'000;
  job.advance(end);

  wakes found;
  std::map<std::uint32_t, bool> is_running;
  steps.take_before(end, [&](std::uint64_t /*time*/, const step& each) {
    using enum step::kind;
    if (each.is == run || each.is == stop || each.is == finish)
      is_running[each.context] = each.is == run;
    if (each.is != step::kind::wake) return;
    CHECK(is_running[each.context]);
    CHECK_FALSE(is_running[each.other]);
    found.push_back({each.context, each.other});
  });
  return found;
}

constexpr thread_state gone = thread_state::ended;
const wakes one_killed{{worker, helper}};
const wakes both_killed{{worker, helper}, {worker, other_helper}};

TEST_SUITE_BEGIN("history");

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
    constexpr std::uint64_t read_at = 1'000'000'000;
    tscope::kernel::thread_account account;
    account.cpu = length;
    account.is_running = true;
    estimated_runs estimates;
    observations made;
    estimates.add({read_at - length, worker, worker, began{.state = on_cpu}}, made);
    estimates.add({read_at, worker, worker, account_read{account}}, made);
    estimates.add({read_at + 80'000'000, worker, worker, tscope::observer::ended{}}, made);
    return made.back().time - read_at;
  };
  CHECK(end_after_running_for(300'000) == 300'000);
  CHECK(end_after_running_for(500'000'000) == 40'000'000);
}

TEST_SUITE_END();

} // namespace
} // namespace history_test

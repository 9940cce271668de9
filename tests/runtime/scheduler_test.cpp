// The scheduler as it ships: without the flag.
#include "tests/support/checks.hpp"

#include <tscope/parallel.hpp>

#include <array>
#include <atomic>
#include <climits>
#include <functional>
#include <thread>

#include <unistd.h>

using tscope::future;
using tscope::par;
using tscope::parallel_for;
using tscope::scheduler;

namespace {

#ifdef __SANITIZE_THREAD__
// ThreadSanitizer needs a megabyte for each context, and keeps only so deep a stack.
constexpr int scale = 1;
#elif defined(__SANITIZE_ADDRESS__)
// Its frames are much larger.
constexpr int scale = 10;
#else
constexpr int scale = 20;
#endif

template <class Check> void on_1_2_and_8_engines(Check check) {
  for (const unsigned engines : {1U, 2U, 8U}) {
    CAPTURE(engines);
    scheduler pool(engines);
    check(pool);
  }
}

long fib(int n) {
  if (n < 2) return n;
  long left = 0;
  long right = 0;
  par([&] { left = fib(n - 1); }, [&] { right = fib(n - 2); });
  return left + right;
}

int depth_reached(int depth) {
  int below = 0;
  int beside = 0;
  if (depth != 0) par([&] { below = depth_reached(depth - 1); }, [&] { beside = 1; });
  return below + beside;
}

void recurse_for_ever() {
  static const std::function<void()> again = recurse_for_ever;
  par(again, again);
}

/// Suspends `count` contexts at once.
void wait_for_the_last(int count) {
  future<void> gate;
  std::atomic<int> arrived{0};
  parallel_for(0, count, [&](int) { ++arrived == count ? gate.set() : gate.get(); }, 1);
}

void spin_until(const std::atomic<bool>& flag) {
  while (!flag) std::this_thread::yield();
}

/// The message of what `work` throws. Unlike doctest's macros, this holds no state across a switch.
template <class Work> std::string failure_of(Work work) {
  try {
    work();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "nothing";
}

[[noreturn]] void raise_error(const char* text) {
  throw std::runtime_error(text);
}

} // namespace

TEST_SUITE_BEGIN("scheduler");

TEST_CASE("fork-join gives the sequential result") {
  on_1_2_and_8_engines([](scheduler& pool) { CHECK(pool.run([] { return fib(22); }) == 17711); });
}

TEST_CASE("conjuncts really run at once, also after the engines have slept") {
  scheduler pool(2);
  for (int round = 0; round < 300; ++round) {
    std::atomic<bool> has_started{false};
    std::this_thread::sleep_for(std::chrono::microseconds(round % 100));
    std::array<pid_t, 2> threads{};
    pool.run([&] {
      par([&] { threads[0] = gettid(), spin_until(has_started); },
          [&] { threads[1] = gettid(), has_started = true; });
    });
    REQUIRE(threads[0] == gettid());
    REQUIRE(threads[1] != gettid());
  }
}

TEST_CASE("every spark can be stolen while its owner is in a long leaf") {
  constexpr int depth = 50;
  for (const unsigned engines : {2U, 8U}) {
    scheduler pool(engines);
    for (int round = 0; round < 50; ++round) {
      std::atomic<int> ended{0};
      const std::function<void(int)> descend = [&](int levels) {
        if (levels != 0)
          par([&] { descend(levels - 1); }, [&] { ++ended; });
        else
          while (ended != depth) std::this_thread::yield();
      };
      pool.run([&] { descend(depth); });
      REQUIRE(ended == depth);
    }
  }
}

TEST_CASE("as many conjuncts as there are engines all run at once, though all had slept") {
  constexpr int engines = 24;
  scheduler pool(engines);
  for (int round = 0; round < 20; ++round) {
    std::this_thread::sleep_for(std::chrono::microseconds(200 * (round % 5)));
    std::atomic<int> arrived{0};
    const auto meet = [&](int) {
      for (++arrived; arrived != engines;) std::this_thread::yield();
    };
    pool.run([&] { parallel_for(0, engines, meet, 1); });
    REQUIRE(arrived == engines);
  }
}

TEST_CASE("outside a scheduler, and on one engine, conjuncts run in order") {
  std::string order;
  const auto five = [&] {
    par([&] { order += 'a'; }, [&] { order += 'b'; }, [&] { order += 'c'; }, [&] { order += 'd'; },
        [&] { order += 'e'; });
  };
  five();
  scheduler(1).run(five);
  CHECK(order == "abcdeabcde");
}

TEST_CASE("run returns values, references and move-only results on the caller's thread") {
  on_1_2_and_8_engines([](scheduler& pool) {
    int target = 0;
    const pid_t caller = gettid();
    CHECK(&pool.run([&]() -> int& { return target; }) == &target);
    CHECK(*pool.run([] { return std::make_unique<long>(fib(15)); }) == 610);
    CHECK(pool.run([&] { return pool.run([] { return fib(10); }); }) == 55);
    CHECK(pool.run([] { return scheduler(2).run([] { return fib(10); }) + fib(10); }) == 110);
    CHECK(gettid() == caller);
  });
}

TEST_CASE("parallel_for visits each index once, at any grain and at the ends of its type") {
  on_1_2_and_8_engines([](scheduler& pool) {
    for (const std::size_t grain : {0U, 1U, 7U, 100'000U}) {
      std::vector<int> visits(5003);
      pool.run([&] {
        parallel_for(0, visits.size(), [&](std::size_t index) { ++visits[index]; }, grain);
      });
      CHECK(visits == std::vector(5003, 1));
    }
    const auto count = [&](auto begin, auto end) {
      std::atomic<int> calls{0};
      pool.run([&] { parallel_for(begin, end, [&](auto) { ++calls; }); });
      return calls.load();
    };
    CHECK(count(5, 5) + count(5, -5) + count(0U, -1) == 0);
    CHECK_THROWS_AS(count(-3, 5U), std::invalid_argument);
    CHECK(count(INT_MAX - 10, INT_MAX) + count(INT_MIN, INT_MIN + 10) == 20);
    CHECK(count(std::int8_t{-128}, std::int8_t{127}) == 255);
  });
}

TEST_CASE("a conjunct is called where it is, in any position") {
  struct counter {
    int calls = 0;
    void operator()() { ++calls; }
  };
  std::array<counter, 5> each;
  const auto moved = [&](std::size_t index) -> counter&& {
    return static_cast<counter&&>(each.at(index));
  };
  scheduler(2).run([&] {
    par(moved(0), moved(1));
    par(moved(2), moved(3), moved(4));
  });
  CHECK(std::ranges::count(each, 1, &counter::calls) == 5);
}

TEST_CASE("waiting for a future suspends the context, not the engine") {
  on_1_2_and_8_engines([](scheduler& pool) {
    future<std::unique_ptr<int>> late;
    std::array<int, 2> seen{};
    pool.run([&] {
      par([&] { seen[0] = *late.get(); }, [&] { seen[1] = *late.get(); },
          [&] { late.set(std::make_unique<int>(7)); });
    });
    CHECK(seen == std::array{7, 7});
  });
}

TEST_CASE("futures pass between a scheduler and plain threads") {
  for (int round = 0; round < 50; ++round) {
    future<int> question;
    future<int> answer;
    const std::jthread outsider([&] { answer.set(question.get() * 2); });
    CHECK(scheduler(2).run([&] { return question.set(21), answer.get(); }) == 42);
  }
}

TEST_CASE("a future is set once, with a value or an exception") {
  future<int> value;
  value.set(1);
  CHECK(failure_of([&] { value.set(2); }) == "tscope: a future was set twice");
  CHECK(value.get() == 1);
  future<int> failed;
  failed.set_exception(std::make_exception_ptr(std::runtime_error("no value")));
  CHECK(failure_of([&] { failed.get(); }) == "no value");
}

TEST_CASE("an exception arrives after the other conjuncts end, and the earliest conjunct's wins") {
  on_1_2_and_8_engines([](scheduler& pool) {
    long sibling = 0;
    CHECK(failure_of([&] {
            pool.run([&] {
              par([] { fib(15), raise_error("first"); }, [] { raise_error("second"); },
                  [&] { sibling = fib(18); });
            });
          }) == "first");
    CHECK(sibling == 2584);
    CHECK(pool.run([] { return fib(10); }) == 55);
  });
}

TEST_CASE("a producer that fails does not hang its consumers") {
  const auto story = [] {
    future<int> never;
    const auto consume = [&] { par([&] { never.get(); }, [&] { never.get(); }); };
    return failure_of([&] { par([] { raise_error("producer"); }, consume, consume); });
  };
  CHECK(story() == "producer");
  on_1_2_and_8_engines([&](scheduler& pool) {
    CHECK(pool.run(story) == "producer");
    future<int> never;
    CHECK(failure_of([&] {
            pool.run([&] { par([&] { never.get(); }, [] { raise_error("later"); }); });
          }) == "later");
  });
}

TEST_CASE("a switch carries the exception being handled") {
  on_1_2_and_8_engines([](scheduler& pool) {
    std::array<future<void>, 9> turns;
    std::array<std::string, 8> rethrown;
    std::atomic<int> leaked{0};
    const auto handle = [&](std::size_t index) {
      leaked += std::current_exception() ? 1 : 0;
      try {
        throw std::runtime_error(std::to_string(index));
      } catch (...) {
        if (index == 7) turns[0].set();
        turns[index].get();
        rethrown[index] = failure_of([] { throw; });
        turns[index + 1].set();
      }
    };
    pool.run([&] { parallel_for(0U, 8U, handle, 1); });
    CHECK(leaked == 0);
    CHECK(tscope::testing::strings(rethrown.begin(), rethrown.end()) ==
          tscope::testing::numbers_below(8));
  });
}

TEST_CASE("deep recursion works, far past a full deque") {
  on_1_2_and_8_engines([](scheduler& pool) {
    CHECK(pool.run([] { return depth_reached(4500 * scale); }) == 4500 * scale);
  });
}

TEST_CASE("recursion without end fails with a message, and the scheduler lives on") {
  for (const unsigned engines : {1U, 4U}) {
    scheduler pool({.engines = engines, .stack_size = 512U << 10U});
    CHECK(failure_of([&] { pool.run(recurse_for_ever); }) ==
          "tscope: recursion has filled a context's stack of 512 KiB; raise "
          "scheduler::options::stack_size");
    CHECK(pool.run([] { return fib(15); }) == 610);
  }
}

TEST_CASE("thousands of contexts can be suspended at once") {
  on_1_2_and_8_engines([](scheduler& pool) {
    CHECK(failure_of([&] { pool.run([] { wait_for_the_last(250 * scale); }); }) == "nothing");
  });
}

TEST_CASE("the limit on contexts is exact, and fails with a message") {
  for (const unsigned engines : {1U, 4U}) {
    scheduler pool({.engines = engines, .max_contexts = 50});
    CHECK(failure_of([&] { pool.run([] { wait_for_the_last(51); }); }) ==
          "tscope: 50 contexts are suspended, and that is the limit; raise "
          "scheduler::options::max_contexts");
    CHECK(failure_of([&] { pool.run([] { wait_for_the_last(20); }); }) == "nothing");
  }
  CHECK(failure_of([] {
          scheduler({.engines = 1, .max_contexts = 50}).run([] { wait_for_the_last(50); });
        }) == "nothing");
}

TEST_CASE("at the limit, sparks wait their turn while any context runs") {
  for (const std::size_t limit : {1U, 2U, 3U}) {
    scheduler pool({.engines = 4, .max_contexts = limit});
    CHECK(pool.run([] { return fib(22); }) == 17711);
  }
}

TEST_CASE("a worker's thread-local destructor can fork") {
  static std::atomic<long> result{0};
  struct forks_at_exit {
    ~forks_at_exit() { result = fib(10); }
  };
  std::atomic<bool> has_started{false};
  const auto on_worker = [&] {
    thread_local const forks_at_exit local;
    has_started = true;
  };
  scheduler(2).run([&] { par([&] { spin_until(has_started); }, on_worker); });
  CHECK(result == 55);
}

TEST_CASE("impossible options are refused") {
  CHECK_THROWS_AS(scheduler({.stack_size = 4096}), std::invalid_argument);
  CHECK_THROWS_AS(scheduler({.max_contexts = 0}), std::invalid_argument);
  CHECK_THROWS_AS(scheduler(100'000), std::invalid_argument);
}

TEST_CASE("several threads share one scheduler") {
  scheduler pool(3);
  std::atomic<long> total{0};
  std::array<std::jthread, 4> callers;
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      for (int round = 0; round < 20; ++round) total += pool.run([] { return fib(12); });
    });
  }
  callers = {};
  CHECK(total == 4 * 20 * 144);
}

TEST_CASE("schedulers that call each other complete") {
  scheduler outer(2);
  scheduler inner(2);
  future<void> is_inside;
  future<int> value;
  const auto produce = [&] {
    is_inside.get();
    value.set(inner.run([] { return 1; }));
  };
  const auto consume = [&] {
    is_inside.set();
    CHECK(value.get() == 1);
  };
  outer.run([&] { par(produce, [&] { inner.run(consume); }); });

  std::atomic<long> total{0};
  const auto come_back = [&] { total += outer.run([] { return fib(12); }); };
  for (int round = 0; round < 20; ++round)
    outer.run([&] { inner.run([&] { par(come_back, come_back); }); });
  CHECK(total == 20 * 2 * 144);
}

TEST_SUITE_END();

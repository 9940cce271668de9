#include "scheduler/idle_engines.hpp"

#include <doctest/doctest.h>

#include <thread>

namespace sleep_test {
namespace {

using tscope::detail::idle_engines;

/// Calls `look` from where a sleeper takes its last look for work, and then stays up.
template <class Look> void visit(idle_engines& idle, unsigned engine, Look look) {
  const auto stays_up = [&] {
    look();
    return true;
  };
  idle.begin_search();
  idle.sleep(engine, stays_up, [] { FAIL("it blocks"); });
  idle.end_search();
}

TEST_SUITE_BEGIN("sleep");

TEST_CASE("a sleeper is announced before its last look, and not after it stays up") {
  idle_engines idle(2);
  visit(idle, 0, [&] { CHECK(idle.any()); });
  CHECK_FALSE(idle.any());
  CHECK_FALSE(idle.wake(0));
}

TEST_CASE("a wake-up between the last look and blocking is not lost") {
  idle_engines idle(1);
  idle.sleep(0, [] { return false; }, [&] { CHECK(idle.wake(0)); });
  CHECK_FALSE(idle.any());
}

TEST_CASE("two wake-ups go to two engines") {
  idle_engines idle(3);
  visit(idle, 0, [&] {
    visit(idle, 2, [&] {
      idle.wake_one();
      CHECK(idle.any());
      idle.wake_one();
      CHECK_FALSE(idle.any());
    });
  });
}

TEST_CASE("new work wakes nobody while an engine searches, or has been woken to") {
  idle_engines idle(3);
  visit(idle, 0, [&] {
    visit(idle, 1, [&] {
      idle.begin_search();
      CHECK_FALSE(idle.wants_waking());
      idle.end_search();
      CHECK(idle.wants_waking());
      for (int offer = 0; offer < 3; ++offer) idle.tell_of_work();
      CHECK(idle.any());
    });
  });
}

TEST_CASE("an engine is not counted twice while its waker stalls after clearing its flag") {
  idle_engines idle(2);
  visit(idle, 0, [&] { REQUIRE(idle.clear_flag(0)); });
  visit(idle, 0, [&] { CHECK_FALSE(idle.all()); });
  visit(idle, 1, [&] { CHECK_FALSE(idle.all()); });
  idle.finish_waking(0);
  CHECK_FALSE(idle.any());
}

TEST_CASE("all stay idle only if none has worked in between") {
  idle_engines idle(2);
  std::atomic<int> visits = 0;
  const auto sleep_twice = [&] {
    for (int round = 0; round < 2; ++round) idle.sleep(1, [] { return false; }, [&] { ++visits; });
  };
  const auto await_visit = [&](int count) {
    while (visits != count) std::this_thread::yield();
    return true;
  };
  const std::jthread other(sleep_twice);
  await_visit(1);
  visit(idle, 0, [&] {
    CHECK(idle.all_stay_while([] { return true; }));
    CHECK_FALSE(idle.all_stay_while([] { return false; }));
    CHECK_FALSE(idle.all_stay_while([&] { return idle.wake(1) && await_visit(2); }));
    CHECK(idle.all());
  });
  idle.wake(1);
}

TEST_CASE("two engines that hand work back and forth never both stay asleep") {
  constexpr unsigned turns = 20'000;
  idle_engines idle(2);
  std::atomic<unsigned> turn = 0;
  const auto play = [&](unsigned engine) {
    for (unsigned mine = engine; mine < turns; mine += 2) {
      idle.begin_search();
      while (turn != mine) idle.sleep(engine, [&] { return turn == mine; }, [] {});
      idle.end_search();
      ++turn;
      idle.tell_of_work();
    }
  };
  std::thread other(play, 1);
  play(0);
  other.join();
  CHECK(turn == turns);
  CHECK_FALSE(idle.any());
}

TEST_SUITE_END();

} // namespace
} // namespace sleep_test

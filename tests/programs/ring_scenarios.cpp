#include "tests/programs/scenario.hpp"

#include <atomic>
#include <csignal>

#include <pthread.h>

using namespace scenarios;

namespace {

void wrap_the_ring() {
  for (int round = 0; round < 50'000; ++round) {
    TSCOPE_SCOPE("inner");
    TSCOPE_MESSAGE(std::to_string(round).c_str());
  }
}

} // namespace

/// The labels and scopes that it begins with have long left the ring when it ends as its argument
/// says.
SCENARIO(ring) {
  pthread_setname_np(pthread_self(), "first");
  tscope_context sleeper = TSCOPE_CONTEXT_CREATE();
  TSCOPE_CONTEXT_LABEL(sleeper, "sleeper");
  TSCOPE_CONTEXT_RUN(sleeper);
  TSCOPE_SCOPE_BEGIN("request");
  TSCOPE_SCOPE_BEGIN("query");
  TSCOPE_CONTEXT_STOP(sleeper, TSCOPE_STOP_READ);

  TSCOPE_SCOPE("server");
  {
    TSCOPE_SCOPE("ends inside");
    wrap_the_ring();
  }
  std::thread([&] {
    TSCOPE_CONTEXT_RUN(sleeper);
    TSCOPE_SCOPE_END();
    TSCOPE_CONTEXT_STOP(sleeper, TSCOPE_STOP_READ);
  }).join();
  TSCOPE_MESSAGE("last");
  if (argument(0) == "snapshot") {
    expect(TSCOPE_TRACE_SNAPSHOT("taken") == 1);
    expect(TSCOPE_TRACE_SNAPSHOT("no/such/folder") == 0);
    expect(TSCOPE_TRACE_SNAPSHOT(nullptr) == 1);
    wrap_the_ring();
  }
  if (argument(0) == "crash") (void)std::raise(SIGSEGV);
}

/// Snapshots of engines that fork, steal and lap their rings meanwhile.
SCENARIO(busy_ring) {
  std::atomic<bool> is_over{false};
  std::atomic<int> laps{0};
  const std::jthread work([&] {
    tscope::scheduler().run([&] {
      TSCOPE_SCOPE("all along");
      for (; !is_over; ++laps) fib(16);
    });
  });
  for (int taken = 0; taken < number_argument(0); ++taken) {
    spin_until([&laps, before = laps.load()] { return laps > before + 3; });
    expect(TSCOPE_TRACE_SNAPSHOT(std::to_string(taken).c_str()) == 1);
  }
  is_over = true;
}

SCENARIO(snapshot_in_pause) {
  TSCOPE_SCOPE("paused");
  std::thread([] {
    TSCOPE_TRACE_PAUSE();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    expect(TSCOPE_TRACE_SNAPSHOT("taken") == 1);
  }).join();
}

SCENARIO(snapshot_without_ring) {
  TSCOPE_MESSAGE("first");
  expect(TSCOPE_TRACE_SNAPSHOT("taken") == 0);
}

#include "tests/programs/scenario.hpp"

#include <atomic>
#include <random>

#include <unistd.h>

using namespace scenarios;

namespace {

/// Conjunctions of several sites and sizes, scopes and waits, inside one another at random.
void nest(unsigned seed, int depth) {
  std::minstd_rand random(seed * 2654435761U + 1);
  for (auto steps = random() % 50; steps != 0; --steps) asm volatile("" : : : "memory");
  if (depth == 0) return;
  const auto inner = [depth, first = static_cast<unsigned>(random())](unsigned index) {
    return [=] { nest(first + index, depth - 1); };
  };
  switch (random() / 7 % 6) {
  case 0: tscope::par(inner(0), inner(1), inner(2)); break;
  case 1: {
    TSCOPE_SCOPE("around");
    inner(0)();
    tscope::par(inner(1), inner(2));
    break;
  }
  case 2: {
    tscope_context blocked = TSCOPE_THREAD_BLOCK_AT(TSCOPE_STOP_LOCK, TSCOPE_HERE);
    TSCOPE_THREAD_UNBLOCK(blocked);
    inner(0)();
    break;
  }
  default: tscope::par(inner(0), inner(1));
  }
}

} // namespace

SCENARIO(nested_work) {
  tscope::scheduler().run([] { nest(static_cast<unsigned>(number_argument(0)), 11); });
  for (int round = 0; round < 200; ++round) {
    TSCOPE_SCOPE("outermost");
  }
}

SCENARIO(flush_inside_scope) {
  TSCOPE_SCOPE("outer");
  for (int round = 0; round < 100; ++round) {
    TSCOPE_SCOPE("inner");
  }
  TSCOPE_TRACE_FLUSH();
  _exit(0);
}

/// One engine forks and falls silent, while another that has stolen from it ends the program so.
SCENARIO(end_beside_held_forks) {
  const std::string ending = argument(0);
  std::atomic<int> step = 0;
  const auto await = [&](int wanted) {
    while (step < wanted) usleep(100);
  };
  const auto owner = [&] {
    await(1);
    fib(15);
    tscope::par(
        [&] {
          step = 2;
          await(3);
          fib(10);
        },
        [] {});
  };
  const auto thief = [&] {
    step = 1;
    await(2);
    if (ending == "exit") std::exit(0);
    TSCOPE_TRACE_FLUSH();
    if (ending == "kill") _exit(0);
    step = 3;
  };
  tscope::scheduler(2).run([&] { tscope::par(owner, thief); });
}

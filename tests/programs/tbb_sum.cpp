// Two rounds of work on oneTBB, with a pause in which its worker falls asleep.
#include "waiter.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <atomic>
#include <cstdio>

int main() {
  const tbb::global_control two(tbb::global_control::max_allowed_parallelism, 2);
  tbb::task_arena arena(2);
  std::atomic<long> sum{0};
  for (long round = 1; round <= 2; ++round) {
    waiter worker{};
    arena.enqueue([&] {
      sum += 1;
      sum.notify_one();
      announce_wait(&worker);
    });
    sum.wait(round - 1);
    await_sleeper(&worker);
  }
  std::printf("%ld\n", sum.load());
}

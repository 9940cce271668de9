// Two rounds of work on oneTBB, with a pause in which its worker falls asleep.
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <atomic>
#include <cstdio>
#include <thread>

int main() {
  const tbb::global_control two(tbb::global_control::max_allowed_parallelism, 2);
  tbb::task_arena arena(2);
  std::atomic<long> sum{0};
  for (long round = 1; round <= 2; ++round) {
    arena.enqueue([&sum] {
      sum += 1;
      sum.notify_one();
    });
    sum.wait(round - 1);
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }
  std::printf("%ld\n", sum.load());
}

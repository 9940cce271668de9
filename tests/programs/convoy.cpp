// convoy [fixed]: four clerks price their orders inside one lock, or else before it.
#include <cstdio>
#include <mutex>
#include <thread>
#include <vector>

namespace {

std::mutex books;
long total = 0;

[[gnu::noinline]] long price(long steps) {
  for (long step = 0; step < steps; ++step) __asm__ volatile("");
  return steps;
}

[[gnu::noinline]] void book(long early_steps, long late_steps) {
  const long early = price(early_steps);
  const std::lock_guard hold(books); // the hold
  total += early + price(late_steps);
}

} // namespace

int main(int count, char** /*arguments*/) {
  const bool is_fixed = count > 1;
  {
    std::vector<std::jthread> clerks(4);
    for (std::jthread& each : clerks)
      each = std::jthread([is_fixed] {
        for (int order = 0; order < 40; ++order)
          book(is_fixed ? 2'000'000 : 500'000, is_fixed ? 0 : 8'000'000);
      });
  }
  std::printf("%ld\n", total);
}

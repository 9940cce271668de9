// Plain threads that never wait, and are slower together than one is alone.
// usage: collatz THREADS [repaired]
#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <thread>
#include <vector>

namespace {

constexpr unsigned most_threads = 256;
constexpr unsigned long last_start = 1'000'000;

/// Atomic, so that a display could read it at any time.
struct progress {
  std::atomic<long> steps;
};

struct alignas(64) padded_progress : progress {};

alignas(64) std::array<progress, most_threads> workers;
std::array<padded_progress, most_threads> padded_workers;

[[gnu::noinline]] void follow(unsigned long number, progress& own) {
  for (; number != 1; ++own.steps) number = number % 2 == 0 ? number / 2 : 3 * number + 1;
}

} // namespace

int main(int count, char** arguments) {
  const std::span words(arguments, static_cast<std::size_t>(count));
  const unsigned long threads = words.size() > 1 ? std::strtoul(words[1], nullptr, 10) : 0;
  if (threads == 0 || threads > most_threads) {
    std::puts("usage: collatz THREADS [repaired]");
    return 2;
  }
  const auto progress_of = [&](unsigned long self) -> progress& {
    return words.size() > 2 ? padded_workers.at(self) : workers.at(self);
  };
  {
    std::vector<std::jthread> all;
    all.reserve(threads);
    for (unsigned long self = 0; self < threads; ++self)
      all.emplace_back([&, self] {
        for (unsigned long start = 1 + self * last_start / threads;
             start <= (self + 1) * last_start / threads; ++start)
          follow(start, progress_of(self));
      });
  }
  long steps = 0;
  for (unsigned long self = 0; self < threads; ++self) steps += progress_of(self).steps;
  std::printf("%ld steps\n", steps);
}

// thread-costs NAME [NUMBER]: prints the nanoseconds for one step of a loop.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <ctime>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace {

template <class Body> double nanoseconds_of(Body body) {
  const auto start = std::chrono::steady_clock::now();
  body();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
}

template <class Step> double least_time_of(Step step) {
  constexpr int rounds = 2'000'000;
  double least = 1e18;
  for (int attempt = 0; attempt < 10; ++attempt)
    least = std::min(least, nanoseconds_of([&] {
                       for (int round = 0; round < rounds; ++round) step();
                     }));
  return least / rounds;
}

template <class Body> double time_on_threads(int count, int steps, Body body) {
  return nanoseconds_of([&] {
           std::vector<std::jthread> threads;
           threads.reserve(static_cast<std::size_t>(count));
           for (int each = 0; each < count; ++each) threads.emplace_back(body, each);
         }) /
         steps;
}

std::mutex mutex;
std::condition_variable changed;

double uncontended_lock(int /*unused*/) {
  return least_time_of([] { const std::lock_guard held(mutex); });
}

double signal_to_nobody(int /*unused*/) {
  return least_time_of([] { changed.notify_one(); });
}

double yield_in_vain(int /*unused*/) {
  constexpr int rounds = 2'000'000;
  return nanoseconds_of([] {
           for (int round = 0; round < rounds; ++round) std::this_thread::yield();
         }) /
         rounds;
}

double ping_pong(int thousands) {
  const int steps = 1000 * thousands;
  int turn = 0;
  return time_on_threads(2, steps, [&](int self) {
    for (int step = 0; step < steps / 2; ++step) {
      std::unique_lock held(mutex);
      changed.wait(held, [&] { return turn == self; });
      turn = 1 - self;
      held.unlock();
      changed.notify_one();
    }
  });
}

double hot_mutex(int threads) {
  constexpr int steps = 12'000'000;
  long count = 0;
  return time_on_threads(threads, steps, [&](int /*self*/) {
    for (int step = 0; step < steps / threads; ++step) {
      const std::lock_guard held(mutex);
      ++count;
    }
  });
}

double short_threads(int count) {
  return nanoseconds_of([count] {
           for (int each = 0; each < count; ++each) std::thread([] {}).join();
         }) /
         count;
}

/// Each thread takes about half a second.
double busy(int threads) {
  return time_on_threads(threads, 1, [](int self) {
    auto value = static_cast<std::uint64_t>(self);
    for (int step = 0; step < 400'000'000; ++step) {
      value = value * 6'364'136'223'846'793'005U + 1;
      asm volatile("" : "+r"(value));
    }
  });
}

} // namespace

int main(int count, char** arguments) {
  // glibc leaves out the atomic instructions while a process has never had a second thread.
  std::thread([] {}).join();
  const std::map<std::string, double (*)(int)> loops{{"uncontended-lock", uncontended_lock},
                                                     {"yield", yield_in_vain},
                                                     {"signal", signal_to_nobody},
                                                     {"ping-pong", ping_pong},
                                                     {"hot-mutex", hot_mutex},
                                                     {"short-threads", short_threads},
                                                     {"busy", busy}};
  std::printf("%f\n", loops.at(arguments[1])(count > 2 ? std::stoi(arguments[2]) : 2));
}

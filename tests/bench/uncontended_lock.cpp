// Prints the nanoseconds for one lock and unlock of a mutex that nobody else wants.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <mutex>
#include <thread>

int main() {
  // glibc leaves out the atomic instructions while a process has never had a second thread.
  std::thread([] {}).join();
  constexpr int rounds = 2'000'000;
  std::mutex mutex;
  double least = 1e9;
  for (int attempt = 0; attempt < 10; ++attempt) {
    const auto start = std::chrono::steady_clock::now();
    for (int round = 0; round < rounds; ++round) const std::lock_guard held(mutex);
    least = std::min(
        least,
        std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() /
            rounds);
  }
  std::printf("%f\n", least);
}

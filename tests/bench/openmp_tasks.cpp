// Prints the seconds for 100,000 OpenMP tasks of 10 µs, which one thread creates.
#include <chrono>
#include <cstdio>

int main() {
  using clock = std::chrono::steady_clock;
#pragma omp parallel
  {
  }
  const auto start = clock::now();
#pragma omp parallel
#pragma omp single
  for (int each = 0; each < 100'000; ++each) {
#pragma omp task
    for (const auto until = clock::now() + std::chrono::microseconds(10); clock::now() < until;) {
    }
  }
  std::printf("%f\n", std::chrono::duration<double>(clock::now() - start).count());
}

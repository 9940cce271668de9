// openmp-work tasks|regions|chunks|critical prints the seconds for many of those.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

using std::chrono::steady_clock;

void work_for_10_us() {
  for (const auto until = steady_clock::now() + std::chrono::microseconds(10);
       steady_clock::now() < until;) {
  }
}

/// One thread creates them all.
void tasks() {
#pragma omp parallel
#pragma omp single
  for (int each = 0; each < 100'000; ++each) {
#pragma omp task
    work_for_10_us();
  }
}

void regions() {
  for (int each = 0; each < 50'000; ++each) {
#pragma omp parallel
    work_for_10_us();
  }
}

/// Of about 100 ns each.
void chunks() {
#pragma omp parallel for schedule(dynamic)
  for (int each = 0; each < 4'000'000; ++each)
    for (int step = 0; step < 300; ++step) __asm__ volatile("");
}

/// The threads do nothing else.
void critical_sections() {
  static long count = 0;
#pragma omp parallel for
  for (int each = 0; each < 5'000'000; ++each) {
#pragma omp critical
    ++count;
  }
  if (count != 5'000'000) std::abort();
}

} // namespace

int main(int count, char** arguments) {
  const std::string_view mode = count == 2 ? arguments[1] : "";
#pragma omp parallel
  work_for_10_us();
  const auto start = steady_clock::now();
  if (mode == "tasks") tasks();
  if (mode == "regions") regions();
  if (mode == "chunks") chunks();
  if (mode == "critical") critical_sections();
  std::printf("%f\n", std::chrono::duration<double>(steady_clock::now() - start).count());
}

// forecast-shapes NAME: loops whose speedup on any number of cores is known. They run on our
// scheduler, or on OpenMP with -fopenmp, on oneTBB with -DWITH_TBB, or on a plain pool with
// -DWITH_POOL.
#ifdef WITH_TBB
#include <tbb/parallel_for.h>
#elif defined(WITH_POOL)
#include <atomic>
#include <thread>
#include <vector>
#elif !defined(_OPENMP)
#include <tscope/parallel.hpp>
#endif

#include <cstdint>
#include <ctime>
#include <functional>
#include <map>
#include <mutex>
#include <string>

namespace {

/// The shapes are long, so that starting the process and its threads is no part of the answer.
void burn(double milliseconds) {
  const auto now = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_nsec) / 1e6;
  };
  for (const double until = now() + milliseconds; now() < until;)
    for (int step = 0; step < 10'000; ++step) __asm__ volatile("");
}

using body = std::function<void(int)>;

#ifdef _OPENMP

void in_blocks(int count, const body& each) {
#pragma omp parallel for schedule(static)
  for (int index = 0; index < count; ++index) each(index);
}

void one_by_one(int count, const body& each) {
#pragma omp parallel for schedule(dynamic)
  for (int index = 0; index < count; ++index) each(index);
}

void exclusively(const std::function<void()>& section) {
#pragma omp critical
  section();
}

void run(const std::function<void()>& program) {
  program();
}

#else

void one_by_one(int count, const body& each) {
#ifdef WITH_TBB
  tbb::parallel_for(0, count, each);
#elif defined(WITH_POOL)
  std::atomic<int> next = 0;
  std::vector<std::jthread> pool(std::thread::hardware_concurrency());
  for (std::jthread& thread : pool)
    thread = std::jthread([&] {
      for (int index = next++; index < count; index = next++) each(index);
    });
#else
  tscope::parallel_for(0, count, each);
#endif
}

void in_blocks(int count, const body& each) {
  one_by_one(count, each);
}

void exclusively(const std::function<void()>& section) {
  static std::mutex mutex;
  const std::lock_guard held(mutex);
  section();
}

void run(const std::function<void()>& program) {
#if defined(WITH_TBB) || defined(WITH_POOL)
  program();
#else
  tscope::scheduler().run(program);
#endif
}

#endif

void serial_then_even() {
  burn(200);
  in_blocks(512, [](int /*index*/) { burn(4); });
}

void many_pieces() {
  one_by_one(25'600, [](int /*index*/) { burn(0.25); });
}

void twelve_pieces() {
  one_by_one(12, [](int /*index*/) { burn(150); });
}

void one_long_piece() {
  one_by_one(101, [](int index) { burn(index == 0 ? 300 : 15); });
}

void locked_part() {
  one_by_one(400, [](int /*index*/) {
    burn(5);
    exclusively([] { burn(1); });
  });
}

/// Its work is steps and not time, so that other programs disturb it as they do real work. With 1
/// serial piece, 16 cores give 14.6, and with 4 a fifth less.
void guarded(double serial_pieces) {
  const auto work = [](double pieces) {
    std::uint64_t state = 1;
    for (auto left = static_cast<long>(pieces * 3e6); left > 0; --left)
      state = (state ^ state >> 7U) * 6364136223846793005U;
    __asm__ volatile("" : : "r"(state));
  };
  work(serial_pieces);
  one_by_one(160, [&](int /*index*/) { work(1); });
}

void triangle() {
  in_blocks(640, [](int index) { burn(index / 40.0); });
}

} // namespace

int main(int /*count*/, char** arguments) {
  const std::map<std::string, std::function<void()>> shapes{
      {"serial-then-even", serial_then_even}, {"many-pieces", many_pieces},
      {"twelve-pieces", twelve_pieces},       {"one-long-piece", one_long_piece},
      {"locked-part", locked_part},           {"triangle", triangle},
      {"guarded", [] { guarded(1); }},        {"regressed", [] { guarded(4); }}};
  run(shapes.at(arguments[1]));
}

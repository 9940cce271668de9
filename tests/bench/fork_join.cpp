// Fork-join workloads, built with the flag, without it, for oneTBB, and as plain recursion.
// Arguments: KIND ENGINES SIZE.
#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

#if defined(WITH_TBB)
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_invoke.h>
#include <oneapi/tbb/task_arena.h>
#include <tscope/trace.h>
#define FORK_JOIN tbb::parallel_invoke
#elif defined(PLAIN)
#include <tscope/trace.h>
#define FORK_JOIN [](auto first, auto second) { first(), second(); }
#else
#include <tscope/parallel.hpp>
#define FORK_JOIN tscope::par
#endif

namespace {

using std::chrono::steady_clock;

long fib(long n) {
  if (n < 2) return n;
  long left = 0;
  long right = 0;
  FORK_JOIN([&] { left = fib(n - 1); }, [&] { right = fib(n - 2); });
  return left + right;
}

/// Each fork gives a random share of its leaves, up to an eighth, to one side.
long unbalanced(long leaves, unsigned long seed) {
  if (leaves == 1) return 1;
  seed = seed * 6364136223846793005U + 1442695040888963407U;
  const long few = 1 + static_cast<long>((seed >> 48U) * static_cast<unsigned long>(leaves) >> 19U);
  const long one = (seed & 1U << 20U) != 0 ? few : leaves - few;
  long left = 0;
  long right = 0;
  FORK_JOIN([&] { left = unbalanced(one, seed); },
            [&] { right = unbalanced(leaves - one, ~seed); });
  return left + right;
}

/// Split down to single iterations.
void for_each_index(long begin, long end, const auto& body) {
#if defined(WITH_TBB)
  tbb::parallel_for(begin, end, body, tbb::simple_partitioner());
#elif defined(PLAIN)
  if (end - begin == 1) {
    body(begin);
    return;
  }
  for_each_index(begin, (begin + end) / 2, body);
  for_each_index((begin + end) / 2, end, body);
#else
  tscope::parallel_for(begin, end, body, 1);
#endif
}

/// Fixed work, so that time taken from the engine shows.
[[gnu::noinline]] void compute(long steps) {
  unsigned long state = 1;
  for (long step = 0; step < steps; ++step) asm volatile("" : "+r"(state = state * state + 3));
}

void tasks(long count, long steps) {
  if (count == 1)
    compute(steps);
  else
    FORK_JOIN([=] { tasks(count / 2, steps); }, [=] { tasks(count - count / 2, steps); });
}

double nanoseconds_since(steady_clock::time_point start) {
  return std::chrono::duration<double, std::nano>(steady_clock::now() - start).count();
}

template <class Work> double nanoseconds_for([[maybe_unused]] int engines, Work work) {
#if defined(WITH_TBB)
  tbb::task_arena pool(engines);
  pool.execute([] { fib(20); });
  const auto start = steady_clock::now();
  pool.execute(work);
#elif defined(PLAIN)
  const auto start = steady_clock::now();
  work();
#else
  tscope::scheduler pool(static_cast<unsigned>(engines));
  pool.run([] { fib(20); });
  // Writing the warm-up's events is no cost of the work.
  TSCOPE_TRACE_FLUSH();

  const auto start = steady_clock::now();
  pool.run(work);
#endif
  TSCOPE_TRACE_STOP("measured");
  return nanoseconds_since(start);
}

} // namespace

int main(int /*argc*/, char** argv) {
  const std::string kind = argv[1];
  const int engines = std::stoi(argv[2]);
  const long size = std::stol(argv[3]);
  if (kind == "fib") {
    long result = 0;
    const double elapsed = nanoseconds_for(engines, [&] { result = fib(size); });
    // fib(n) makes fib(n + 1) - 1 forks.
    std::printf("%f\n", elapsed / (static_cast<double>(result) * 1.618034));
  } else if (kind == "tree") {
    long leaves = 0;
    const double elapsed = nanoseconds_for(engines, [&] { leaves = unbalanced(size, 1); });
    std::printf("%f\n", elapsed / static_cast<double>(leaves));
  } else if (kind == "loop") {
    std::vector<long> squares(static_cast<std::size_t>(size));
    const auto body = [at = squares.data()](long index) { at[index] = index * index; };
    std::printf("%f\n", nanoseconds_for(engines, [&] { for_each_index(0, size, body); }) /
                            static_cast<double>(size));
  } else if (kind == "tasks") {
    constexpr long count = 50'000;
    std::printf("%f\n", nanoseconds_for(engines, [=] { tasks(count, size); }) * engines / count);
  } else {
    const auto start = steady_clock::now();
    compute(size);
    std::printf("%f\n", nanoseconds_since(start));
  }
}

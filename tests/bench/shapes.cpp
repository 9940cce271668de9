// Programs whose shape or fault is known, on our scheduler or with -fopenmp on OpenMP:
// shapes NAME [repaired]
#include <tscope/parallel.hpp>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <mutex>
#include <string>

namespace {

bool is_repaired = false;

/// By the thread's own clock, so that a busy machine gives it no less to do.
void spin(double milliseconds) {
  const auto now = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_nsec) / 1e6;
  };
  // Reading that clock is a system call, which must not be most of the work.
  const int steps = static_cast<int>(std::min(milliseconds, 1.0) * 20'000);
  for (const double until = now() + milliseconds; now() < until;)
    for (int step = 0; step < steps; ++step) __asm__ volatile("");
}

using step = std::function<void()>;

#ifdef _OPENMP

void both(const step& first, const step& second) {
#pragma omp task shared(second)
  second();
#pragma omp task shared(first)
  first();
#pragma omp taskwait
}

void chain() {
  [[maybe_unused]] int value = 0;
  for (int link = 0; link < 8; ++link) {
#pragma omp task depend(inout : value) // fault: link
    spin(is_repaired ? 5 : 20);
#pragma omp task depend(in : value)
    spin(0);
#pragma omp task
    spin(20);
  }
#pragma omp taskwait
}

void run(const step& program) {
#pragma omp parallel
#pragma omp single
  program();
}

#else

void both(const step& first, const step& second) {
  tscope::par(first, second);
}

void chain() {
  std::array<tscope::future<void>, 8> done;
  tscope::parallel_for(0U, 16U, [&](unsigned index) {
    if (index != 0 && index < 8) done[index - 1].get();
    if (index >= 8) {
      spin(20);
      return;
    }
    TSCOPE_SCOPE("link");
    spin(is_repaired ? 5 : 20);
    done[index].set();
  });
}

void run(const step& program) {
  tscope::scheduler().run(program);
}

void serial_fault() {
  {
    TSCOPE_SCOPE("load"); // fault: serial
    spin(is_repaired ? 5 : 200);
  }
  tscope::parallel_for(0, 200, [](int) { spin(2); });
}

void uneven_fault() {
  const auto part = [](int pieces) {
    if (is_repaired)
      tscope::parallel_for(0, pieces, [](int) { spin(2); });
    else
      spin(2 * pieces);
  };
  tscope::par([&] { part(180); }, [&] { part(20); }); // fault: uneven
}

long fib(int n) {
  if (n < 2) return n;
  if (is_repaired && n < 22) return fib(n - 1) + fib(n - 2);
  std::array<long, 2> parts{};
  tscope::par([&] { parts[0] = fib(n - 1); }, [&] { parts[1] = fib(n - 2); }); // fault: small_tasks
  return parts[0] + parts[1];
}

void few_tasks_fault() {
  tscope::parallel_for(0, 192, [](int) { spin(2); }, is_repaired ? 1 : 96); // fault: few_tasks
}

void future_chain_fault() {
  struct link { // fault: future_chain
    tscope::future<void> done{"total"};
  };
  std::array<link, 100> links;
  tscope::parallel_for(0U, 100U, [&](unsigned index) {
    if (is_repaired) spin(4);
    if (index != 0) links[index - 1].done.get();
    if (!is_repaired) spin(4);
    links[index].done.set();
  });
}

void lock_fault() {
  std::mutex mutex;
  tscope::parallel_for(0, 200, [&](int) {
    if (is_repaired) spin(2);
    const std::lock_guard held(mutex); // fault: lock
    if (!is_repaired) spin(2);
  });
}

void gc_fault() {
  for (int round = 0; round < 10; ++round) {
    tscope::parallel_for(0, 40, [](int) { spin(1); });
    TSCOPE_GC_BEGIN();
    spin(is_repaired ? 0.5 : 20);
    TSCOPE_GC_END();
  }
}

void tracer_fault() {
  tscope::parallel_for(0, 200, [](int) {
    for (int each = 0; each < (is_repaired ? 1 : 20'000); ++each) {
      TSCOPE_SCOPE("innermost"); // fault: tracer
    }
    if (is_repaired) spin(2);
  });
}

#endif

void long_half() {
  TSCOPE_SCOPE("long");
  spin(is_repaired ? 100 : 300);
}

void halves(int depth, double each) {
  const auto half = [=] { halves(depth - 1, each); };
  depth == 0 ? spin(each) : both(half, half);
}

} // namespace

int main(int count, char** arguments) {
  is_repaired = count > 2;
  const std::map<std::string, step> programs{
      {"serial-then-parallel",
       [] {
         spin(80);
         halves(3, 40);
       }},
      {"uneven-split", [] { both(long_half, [] { spin(100); }); }},
      {"chain", chain},
      {"recursion", [] { halves(4, 120); }},
#ifndef _OPENMP
      {"serial", serial_fault},
      {"uneven", uneven_fault},
      {"small_tasks", [] { std::printf("%ld\n", fib(is_repaired ? 40 : 28)); }},
      {"few_tasks", few_tasks_fault},
      {"future_chain", future_chain_fault},
      {"lock", lock_fault},
      {"gc", gc_fault},
      {"tracer", tracer_fault},
#endif
  };
  run(programs.at(arguments[1]));
}

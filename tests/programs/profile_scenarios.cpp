#include "tests/programs/scenario.hpp"

#include <atomic>
#include <csignal>
#include <ctime>
#include <stdexcept>

#include <dlfcn.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace scenarios;

namespace profiled {
namespace {

double cpu_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

void burn_briefly(double seconds) {
  for (const double until = cpu_seconds() + seconds; cpu_seconds() < until;)
    for (int each = 0; each < 100'000; ++each) asm volatile("");
}

volatile std::sig_atomic_t has_rung = 0;

/// The kernel looks at this timer and at the sampler's on the same ticks. A thread that polled its
/// CPU clock instead would be preempted there, and on a busy machine might never meet a tick.
[[gnu::noinline]] void ring_after(clockid_t clock, long milliseconds) {
  has_rung = 0;
  (void)std::signal(SIGALRM, [](int) { has_rung = 1; });
  timer_t timer{};
  const itimerspec once{{}, {milliseconds / 1000, milliseconds % 1000 * 1'000'000}};
  expect(timer_create(clock, nullptr, &timer) == 0 && timer_settime(timer, 0, &once, nullptr) == 0);
}

[[gnu::always_inline]] inline void inlined_burn(long milliseconds) {
  ring_after(CLOCK_THREAD_CPUTIME_ID, milliseconds);
  // A loop that only looked at the flag would be spinning.
  static thread_local volatile unsigned rounds = 0;
  while (has_rung == 0) rounds = rounds + 1;
}

template <int Tenths> [[gnu::noinline]] void burn() {
  inlined_burn(Tenths * 100L);
}

[[gnu::noinline]] void phases() {
  {
    TSCOPE_SCOPE("early");
    inlined_burn(100); // the early line
  }
  TSCOPE_GC_BEGIN();
  burn<1>();
  TSCOPE_GC_END();
}

/// The assembly keeps each call from becoming a jump.
[[gnu::noinline]] void thrower(int depth) {
  if (depth == 0) throw std::runtime_error(std::string(100, 'x'));
  thrower(depth - 1);
  asm volatile("");
}

[[gnu::noinline]] void loader(const char* plugin) {
  dlclose(dlopen(plugin, RTLD_NOW));
  asm volatile("");
}

[[gnu::noinline]] void switcher() {
  TSCOPE_SCOPE("switching");
  tscope::future<void> ready;
  tscope::par([&] { ready.get(); }, [&] { ready.set(); });
  asm volatile("");
}

} // namespace
} // namespace profiled

using namespace profiled;

SCENARIO(burn_on_a_context) {
  tscope::scheduler(1).run([] { tscope::par(phases, burn<2>); });
}

SCENARIO(sampled_anywhere) {
  const std::string plugin = argument(0);
  ring_after(CLOCK_PROCESS_CPUTIME_ID, 1500);
  tscope::scheduler(3).run([&] {
    tscope::parallel_for(0, 3, [&](int kind) {
      while (has_rung == 0) {
        try {
          if (kind == 0) thrower(3);
        } catch (const std::runtime_error&) {
          TSCOPE_MESSAGE("caught");
        }
        if (kind == 1) loader(plugin.c_str());
        if (kind == 2) switcher();
      }
    });
  });
}

SCENARIO(sampled_system_calls) {
  TSCOPE_SCOPE("calls");
  for (const double until = cpu_seconds() + 0.3; cpu_seconds() < until;) {
    errno = EDOM;
    burn_briefly(0.0005);
    expect(errno == EDOM && usleep(20) == 0 && poll(nullptr, 0, 1) == 0);
  }
  expect(wait(nullptr) == -1);
  if (fork() == 0) {
    TSCOPE_MESSAGE("child");
    burn<1>();
    std::exit(0);
  }
  expect(wait(nullptr) > 0);
  execlp("sh", "sh", "-c", "i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done", nullptr);
}

SCENARIO(short_threads) {
  for (int each = 0; each < 200; ++each)
    std::thread([] {
      TSCOPE_SCOPE("short");
      burn_briefly(0.006);
    }).join();
}

SCENARIO(threads_of_30_ms) {
  for (int each = 0; each < 10; ++each)
    std::thread([] {
      TSCOPE_SCOPE("short");
      inlined_burn(30);
    }).join();
}

SCENARIO(counters) {
  TSCOPE_COUNT_BY("large", 5'000'000'000U);
  TSCOPE_TRACE_FLUSH();
  for (int each = 0; each < 50; ++each) std::thread([] { TSCOPE_COUNT("threads"); }).join();
  // Each wait may go on with another engine's memory.
  tscope::scheduler(4).run([] {
    tscope::parallel_for(0, 2000, [](int) {
      TSCOPE_COUNT("steps");
      switcher();
      for (int each = 0; each < 999; ++each) TSCOPE_COUNT("steps");
    });
  });
  if (fork() == 0) {
    TSCOPE_COUNT_BY("large", 7U);
    std::exit(0);
  }
  wait(nullptr);
  TSCOPE_COUNT("large");
}

SCENARIO(counter_below_zero) {
  TSCOPE_COUNT_BY("balance", static_cast<std::uint64_t>(-3));
}

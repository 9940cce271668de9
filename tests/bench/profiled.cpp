// Work for the sampler and the counters: profiled split|threads|scopes|counter. It prints its
// seconds.
#include <tscope/trace.h>

#include <chrono>
#include <cstdio>
#include <string>
#include <thread>

namespace {

/// A chain of dependent multiplications, about a nanosecond a step.
[[gnu::always_inline]] inline void churn(std::uint64_t& state, long steps) {
  for (long step = 0; step < steps; ++step) {
    state = state * 6364136223846793005U + 1;
    asm volatile("" : "+r"(state));
  }
}

template <int Percent> [[gnu::noinline]] void part() {
  std::uint64_t state = Percent;
  churn(state, Percent * 13'001L);
}

[[gnu::noinline]] void one_microsecond(std::uint64_t& state) {
  TSCOPE_SCOPE("microsecond");
  churn(state, 800);
}

template <int Percent> void repeat() {
  TSCOPE_SCOPE("thread");
  for (int round = 0; round < 2000; ++round) part<Percent>();
}

} // namespace

int main(int /*count*/, char** arguments) {
  const std::string mode = arguments[1];
  TSCOPE_MESSAGE("started");
  const auto start = std::chrono::steady_clock::now();
  std::uint64_t state = 1;
  for (int round = 0; mode == "split" && round < std::stoi(arguments[2]); ++round)
    part<60>(), part<30>(), part<10>();
  for (int round = 0; mode == "scopes" && round < 1'000'000; ++round) one_microsecond(state);
  for (int round = mode == "counter" ? 50'000'000 : 0; round != 0; --round) {
    TSCOPE_COUNT("rounds");
    churn(state, 8);
  }
  if (mode == "threads") {
    const std::jthread other(repeat<50>);
    repeat<51>();
  }
  std::printf("%f\n",
              std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}

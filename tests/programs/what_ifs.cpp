// what-ifs NAME ROUNDS [halved]: programs of queues and locks, in which `target` can take half the
// time. With -DWITH_COZ, each round is a progress point.
#include "bounded_queue.hpp"

#include <array>
#include <atomic>
#include <barrier>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include <pthread.h>

#ifdef WITH_COZ
#include <coz.h>
#else
#define COZ_PROGRESS
#endif

namespace {

int rounds = 0;
bool is_halved = false;

/// About a millisecond for each unit. A macro, so that its samples are on its user's line.
#define COMPUTE(units)                                                                             \
  for (unsigned long step = 0, value = 1, end = static_cast<unsigned long>((units) * 7e5);         \
       step < end; ++step) {                                                                       \
    value = value * value + step;                                                                  \
    __asm__ volatile("" : "+r"(value));                                                            \
  }

[[gnu::noinline]] void target(double units) {
  COMPUTE(is_halved ? units / 2 : units) // the target's line
}

[[gnu::noinline]] void prepare(double units) {
  COMPUTE(units + 1e-4)
}

[[gnu::noinline]] void finish(double units) {
  COMPUTE(units + 2e-4)
}

/// Each thread does its body once in each round. The first's rounds are the program's progress.
void on_threads(const std::vector<std::pair<const char*, std::function<void()>>>& bodies) {
  std::vector<std::jthread> threads;
  threads.reserve(bodies.size());
  for (const auto& each : bodies)
    threads.emplace_back([&each, is_first = &each == bodies.data()] {
      pthread_setname_np(pthread_self(), each.first);
      for (int round = 0; round < rounds; ++round) {
        each.second();
        if (is_first) {
          COZ_PROGRESS;
        }
      }
    });
}

// clang-format off

/// The other stage becomes the slow one.
void pipeline() {
  bounded_queue items;
  on_threads({{"consumer", [&] { items.get(); target(3); }},
              {"producer", [&] { prepare(2); items.put(); }}});
}

/// The hottest function is not on the critical path.
void phases() {
  std::barrier both(2);
  on_threads({{"long", [&] { prepare(2); finish(2); both.arrive_and_wait(); }},
              {"short", [&] { target(3); both.arrive_and_wait(); }}});
}

void lock() {
  std::mutex table;
  const auto update = [&] { prepare(2); const std::lock_guard held(table); target(3); };
  on_threads({{"worker-1", update}, {"worker-2", update}});
}

void pool() {
  bounded_queue jobs;
  const auto work = [&] { jobs.get(); target(2); finish(1); };
  on_threads({{"worker-1", work}, {"worker-2", work},
              {"dispatcher", [&] { prepare(0.1); jobs.put(); jobs.put(); }}});
}

void requests() {
  bounded_queue asked;
  bounded_queue answered;
  on_threads({{"client", [&] { prepare(1); asked.put(); answered.get(); }},
              {"server", [&] { asked.get(); target(2); answered.put(); finish(0.5); }}});
}

// clang-format on

/// Both write to one cache line. With one thread, that does the work of both.
[[gnu::noinline]] void count_up(std::atomic<long>& counter) {
  for (int step = 0; step < 100'000; ++step) ++counter;
}

void shared_line(bool on_two) {
  alignas(64) std::array<std::atomic<long>, 2> counters{};
  if (on_two)
    on_threads(
        {{"first", [&] { count_up(counters[0]); }}, {"second", [&] { count_up(counters[1]); }}});
  else
    for (int round = 0; round < 2 * rounds; ++round) count_up(counters[0]);
}

[[gnu::noinline]] void spin_until(const std::atomic<bool>& is_done) {
  while (!is_done) __asm__ volatile("");
}

void spinning(bool on_two) {
  std::atomic<bool> is_done = false;
  const std::jthread waiter = on_two ? std::jthread([&] { spin_until(is_done); }) : std::jthread();
  target(rounds);
  is_done = true;
}

} // namespace

int main(int count, char** arguments) {
  rounds = std::stoi(arguments[2]);
  is_halved = count > 3;
  const std::map<std::string, std::function<void()>> programs{
      {"pipeline", pipeline},
      {"phases", phases},
      {"lock", lock},
      {"pool", pool},
      {"requests", requests},
      {"shared-line-1", [] { shared_line(false); }},
      {"shared-line-2", [] { shared_line(true); }},
      {"spinning-1", [] { spinning(false); }},
      {"spinning-2", [] { spinning(true); }}};
  programs.at(arguments[1])();
}

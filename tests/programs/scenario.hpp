// Small traced programs, all in one executable: scenarios NAME [ARGUMENT...]
#pragma once

#include <tscope/parallel.hpp>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

namespace scenarios {

bool add(const char* name, void (*body)()) noexcept;

/// Counting from 0, after the scenario's name.
std::string argument(std::size_t index);
inline int number_argument(std::size_t index) {
  return std::stoi(argument(index));
}

/// Ends the program with status 99 unless `condition` holds.
void expect(bool condition, const char* file = __builtin_FILE(), int line = __builtin_LINE());

/// Logs the messages "0", "1" and so on, each after `prefix`.
void log_numbers(int count, const std::string& prefix = "");

/// Prints a line at once, for the test to wait for.
void announce(const char* line);

[[noreturn]] void park_forever();

/// Exactly fib(n + 1) - 1 conjunctions.
long fib(int n);

/// The CPUs that the calling thread may run on.
std::vector<unsigned> own_cpus();
void move_to_cpu(unsigned cpu);

/// It spins only briefly, and then naps: beside a busy program, each yield costs a time slice.
template <class Condition> void spin_until(Condition is_met) {
  using namespace std::chrono;
  const auto patience = steady_clock::now() + microseconds(200);
  while (!is_met())
    if (steady_clock::now() > patience) std::this_thread::sleep_for(microseconds(50));
}

} // namespace scenarios

#define SCENARIO(name)                                                                             \
  static void scenario_##name();                                                                   \
  static const bool is_added_##name = scenarios::add(#name, scenario_##name);                      \
  static void scenario_##name()

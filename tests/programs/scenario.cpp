#include "tests/programs/scenario.hpp"

#include <map>

#include <sched.h>
#include <unistd.h>

namespace scenarios {
namespace {

char** arguments = nullptr;

std::map<std::string, void (*)()>& by_name() {
  static std::map<std::string, void (*)()> all;
  return all;
}

} // namespace

bool add(const char* name, void (*body)()) noexcept {
  return by_name().emplace(name, body).second;
}

std::string argument(std::size_t index) {
  return arguments[index];
}

void expect(bool condition, const char* file, int line) {
  if (condition) return;
  (void)std::fprintf(stderr, "%s:%d: not as expected\n", file, line);
  _exit(99);
}

void log_numbers(int count, const std::string& prefix) {
  for (int number = 0; number < count; ++number)
    TSCOPE_MESSAGE((prefix + std::to_string(number)).c_str());
}

void announce(const char* line) {
  std::puts(line);
  (void)std::fflush(stdout);
}

void park_forever() {
  for (;;) pause();
}

long fib(int n) {
  if (n < 2) return n;
  long left = 0;
  long right = 0;
  tscope::par([&] { left = fib(n - 1); }, [&] { right = fib(n - 2); });
  return left + right;
}

std::vector<unsigned> own_cpus() {
  cpu_set_t mask;
  sched_getaffinity(0, sizeof mask, &mask);
  std::vector<unsigned> cpus;
  for (unsigned cpu = 0; cpu < CPU_SETSIZE; ++cpu)
    if (CPU_ISSET(cpu, &mask)) cpus.push_back(cpu);
  return cpus;
}

void move_to_cpu(unsigned cpu) {
  cpu_set_t mask{};
  CPU_SET(cpu, &mask);
  expect(sched_setaffinity(0, sizeof mask, &mask) == 0);
}

} // namespace scenarios

int main(int argc, char** argv) {
  if (argc < 2 || !scenarios::by_name().contains(argv[1])) return 2;
  scenarios::arguments = argv + 2;
  scenarios::by_name()[argv[1]]();
}

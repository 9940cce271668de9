// For ts-record --as-cpus: tells the program that it has that many CPUs. It is a library apart, so
// that no other run has these hooks.
#include "adapters/common/next_function.hpp"
#include "support/environment.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdarg>
#include <cstdlib>
#include <utility>

#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace {

using namespace tscope;

constinit adapters::next_function<long(long, ...)> next_syscall("syscall");

struct told_cpus {
  /// 0 if the variable has gone.
  long count = 0;
  /// Those that the process started with.
  cpu_set_t real{};

  [[nodiscard]] bool are_more() const { return count > CPU_COUNT(&real); }
};

/// Another library's constructor may ask before ours has run. No thread has started by then.
const told_cpus& told() {
  static constinit told_cpus known;
  static constinit bool is_known = false;
  if (is_known) return known;
  if (const char* const text = std::getenv(as_cpus_variable))
    known.count = std::clamp<long>(std::strtol(text, nullptr, 10), 0, most_told_cpus);
  next_syscall.get()(SYS_sched_getaffinity, 0, sizeof known.real, &known.real);
  is_known = true;
  return known;
}

[[gnu::constructor]] void read_before_any_thread_is_pinned() {
  told();
}

/// Adds the lowest CPUs that the set lacks. Gives the bytes of it that are then in use.
std::size_t fill_up(std::size_t size, cpu_set_t* set) {
  std::size_t cpu = 0;
  for (long lacking = told().are_more() ? told().count - CPU_COUNT_S(size, set) : 0;
       lacking > 0 && cpu < 8 * size; ++cpu)
    if (!CPU_ISSET_S(cpu, size, set)) {
      CPU_SET_S(cpu, size, set);
      --lacking;
    }
  return CPU_ALLOC_SIZE(cpu);
}

/// The kernel refuses a set that cannot hold all CPUs, and callers then try a larger one.
bool is_too_small(std::size_t size) {
  if (!told().are_more() || std::cmp_greater_equal(8 * size, told().count)) return false;
  errno = EINVAL;
  return true;
}

int filled_up(int error, std::size_t size, cpu_set_t* set) {
  if (error == 0) fill_up(size, set);
  return error;
}

/// Calls `pin(size, set)` with the real CPUs among those. A pin to none that is real does nothing,
/// and so does any on CPUs that are too few, where it would only crowd one of them.
template <class Pin> auto pin_to_real(std::size_t size, const cpu_set_t* wanted, Pin pin) {
  if (told().count == 0 || wanted == nullptr) return pin(size, wanted);
  cpu_set_t real{};
  for (std::size_t cpu = 0; cpu < CPU_SETSIZE && !told().are_more(); ++cpu)
    if (CPU_ISSET_S(cpu, size, wanted) && CPU_ISSET(cpu, &told().real)) CPU_SET(cpu, &real);
  return pin(sizeof real, CPU_COUNT(&real) != 0 ? &real : &told().real);
}

long online(long real) {
  return told().count != 0 ? told().count : real;
}

} // namespace

// clang-format off
INTERPOSE(int, get_nprocs, ()) { return static_cast<int>(online(next_get_nprocs.get()())); }
// It bounds the CPUs' numbers, so it never shrinks.
INTERPOSE(int, get_nprocs_conf, ()) { return std::max(next_get_nprocs_conf.get()(), static_cast<int>(told().count)); }
// clang-format on

INTERPOSE(long, sysconf, (int name)) {
  const long real = next_sysconf.get()(name);
  if (name == _SC_NPROCESSORS_CONF) return std::max(real, told().count);
  return name == _SC_NPROCESSORS_ONLN ? online(real) : real;
}

INTERPOSE(int, sched_getaffinity, (pid_t thread, std::size_t size, cpu_set_t* set)) {
  if (is_too_small(size)) return -1;
  return filled_up(next_sched_getaffinity.get()(thread, size, set), size, set);
}

INTERPOSE(int, pthread_getaffinity_np, (pthread_t thread, std::size_t size, cpu_set_t* set)) {
  if (is_too_small(size)) return EINVAL;
  return filled_up(next_pthread_getaffinity_np.get()(thread, size, set), size, set);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INTERPOSE_PIN(name, Whom)                                                                  \
  INTERPOSE(int, name, (Whom whom, std::size_t size, const cpu_set_t* wanted)) {                   \
    return pin_to_real(size, wanted, [whom](std::size_t bytes, const cpu_set_t* set) {             \
      return next_##name.get()(whom, bytes, set);                                                  \
    });                                                                                            \
  }
// NOLINTEND(bugprone-macro-parentheses)

INTERPOSE_PIN(sched_setaffinity, pid_t)
INTERPOSE_PIN(pthread_setaffinity_np, pthread_t)
INTERPOSE_PIN(pthread_attr_setaffinity_np, pthread_attr_t*)

extern "C" [[gnu::visibility("default")]] long told_syscall(long number, ...) __asm__("syscall");

/// libomp and libnuma ask this way.
long told_syscall(long number, ...) {
  std::va_list rest;
  va_start(rest, number);
  std::array<long, 6> word{};
  for (long& each : word) each = va_arg(rest, long);
  va_end(rest);
  const auto size = static_cast<std::size_t>(static_cast<unsigned>(word[1]));
  auto* const set = reinterpret_cast<cpu_set_t*>(word[2]); // NOLINT(*-int-to-ptr)
  if (number == SYS_sched_setaffinity)
    return pin_to_real(size, set, [&](std::size_t bytes, const cpu_set_t* real) {
      return next_syscall.get()(number, word[0], bytes, real);
    });
  if (number == SYS_sched_getaffinity && is_too_small(size)) return -1;
  const long result =
      next_syscall.get()(number, word[0], word[1], word[2], word[3], word[4], word[5]);
  if (number != SYS_sched_getaffinity || result <= 0) return result;
  // The kernel has written only as much as its own CPUs take.
  std::fill(reinterpret_cast<char*>(set) + result, reinterpret_cast<char*>(set) + size, 0);
  return std::max(result, static_cast<long>(fill_up(size, set)));
}

#include "clock/counter.hpp"

#if defined(__x86_64__)

#include "support/small_file.hpp"

#include <array>

#include <cpuid.h>

namespace tscope::clock {
namespace {

bool cpuid_has(unsigned leaf, unsigned edx_bit) {
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
  return __get_cpuid(leaf, &eax, &ebx, &ecx, &edx) != 0 && (edx >> edx_bit & 1U) != 0;
}

} // namespace

bool counter_is_invariant() {
  // Hypervisors often hide that bit.
  return cpuid_has(0x80000007, 8) || kernel_trusts_counter();
}

bool kernel_trusts_counter() {
  std::array<char, 16> buffer{};
  return read_small_file("/sys/devices/system/clocksource/clocksource0/current_clocksource",
                         buffer) == "tsc\n";
}

bool counter_is_per_cpu() {
  return true;
}

bool counter_tells_its_cpu() {
  return cpuid_has(0x80000001, 27);
}

} // namespace tscope::clock

#else

namespace tscope::clock {

bool counter_is_invariant() {
  return counter_name != "monotonic";
}
bool kernel_trusts_counter() {
  return true;
}
bool counter_is_per_cpu() {
  return false;
}
bool counter_tells_its_cpu() {
  return false;
}

} // namespace tscope::clock

#endif

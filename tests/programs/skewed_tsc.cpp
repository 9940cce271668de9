// Preloaded, this makes rdtsc and rdtscp trap, and answers them as if CPU SKEWED_CPU were SKEW_NS
// ahead. Its counter runs at 1 GHz. The system clock stays true, as the kernel's would.
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <ctime>

#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

// The vDSO's version would trap as well.
extern "C" int read_system_clock(clockid_t which, timespec* now) __asm__("clock_gettime");
int read_system_clock(clockid_t which, timespec* now) {
  return static_cast<int>(syscall(SYS_clock_gettime, which, now));
}

namespace {

long skewed_cpu = 0;
long skew_ns = 0;

void emulate(int number, siginfo_t* /*info*/, void* context) {
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  const auto* instruction =
      reinterpret_cast<const char*>(registers[REG_RIP]); // NOLINT(performance-no-int-to-ptr)
  const bool is_rdtscp = std::memcmp(instruction, "\x0f\x01\xf9", 3) == 0;
  if (!is_rdtscp && std::memcmp(instruction, "\x0f\x31", 2) != 0) {
    (void)std::signal(number, SIG_DFL);
    return;
  }
  const int cpu = sched_getcpu();
  timespec now{};
  read_system_clock(CLOCK_MONOTONIC, &now);
  const long ticks =
      (now.tv_sec + 100) * 1'000'000'000 + now.tv_nsec + (cpu == skewed_cpu ? skew_ns : 0);
  registers[REG_RAX] = ticks & 0xffffffff;
  registers[REG_RDX] = ticks >> 32;
  if (is_rdtscp) registers[REG_RCX] = cpu;
  registers[REG_RIP] += is_rdtscp ? 3 : 2;
}

long number_in(const char* name) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::strtol(text, nullptr, 10) : 0;
}

[[gnu::constructor]] void start_trapping() {
  skewed_cpu = number_in("SKEWED_CPU");
  skew_ns = number_in("SKEW_NS");
  struct sigaction action{};
  action.sa_sigaction = emulate;
  action.sa_flags = SA_SIGINFO;
  // With no handler, any reading of the counter is fatal.
  if (number_in("FORBID_TSC") == 0) sigaction(SIGSEGV, &action, nullptr);
  if (prctl(PR_SET_TSC, PR_TSC_SIGSEGV) != 0) _exit(98);
}

} // namespace

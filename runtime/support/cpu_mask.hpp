#pragma once

#include <array>
#include <cstddef>

#include <sched.h>

namespace tscope {

/// The most CPUs that Linux can be built for.
inline constexpr unsigned max_cpus = 8192;

/// A set of CPUs, by the kernel's numbers.
class cpu_mask {
public:
  static cpu_mask of_this_thread();
  /// Empty if the thread has gone.
  static cpu_mask of_thread(pid_t thread);
  /// What the process inherited, before it could pin any thread.
  static cpu_mask inherited();
  static cpu_mask only(unsigned cpu);

  void add(unsigned cpu) { CPU_SET_S(cpu, sizeof sets_, sets_.data()); }
  [[nodiscard]] bool has(unsigned cpu) const {
    return CPU_ISSET_S(cpu, sizeof sets_, sets_.data());
  }
  [[nodiscard]] unsigned count() const {
    return static_cast<unsigned>(CPU_COUNT_S(sizeof sets_, sets_.data()));
  }

  /// Whether the kernel agreed.
  bool apply_to_this_thread() const {
    return sched_setaffinity(0, sizeof sets_, sets_.data()) == 0;
  }

  [[nodiscard]] const cpu_set_t* native() const { return sets_.data(); }
  static constexpr std::size_t native_size = max_cpus / 8;

private:
  std::array<cpu_set_t, native_size / sizeof(cpu_set_t)> sets_{};
};

/// Where the tracer's own threads may run. A caller on one CPU is taken to be a pinned engine.
cpu_mask cpus_for_service_threads();

/// Tells the CPU that this thread spins.
inline void relax_cpu() {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

} // namespace tscope

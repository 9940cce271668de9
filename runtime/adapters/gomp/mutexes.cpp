// Locks and critical sections. One that has always been free records nothing.
#include "adapters/gomp/calls.hpp"
#include "adapters/pthread/held_locks.hpp"
#include "support/cpu_mask.hpp"
#include "support/nanoseconds.hpp"

namespace tscope::adapters::gomp {
namespace {

using lock_function = runtime_function<void(void*)>;
using test_function = runtime_query<int(void*)>;

/// Threads that do little but pass a lock around wait for less time than it takes to log a wait.
/// So after a burst of those, a thread makes one wait longer, and the holder goes on meanwhile.
/// That keeps the run near its untraced speed, and every wait in the log.
class wait_pacing {
public:
  /// As a wait begins.
  bool should_back_off() {
    const std::uint64_t now = system_nanoseconds();
    waits_in_burst_ = now - latest_wait_ < burst_interval_ns ? waits_in_burst_ + 1 : 0;
    latest_wait_ = now;
    return waits_in_burst_ == longest_burst;
  }

  void back_off() const {
    while (system_nanoseconds() - latest_wait_ < back_off_ns) relax_cpu();
  }

private:
  static constexpr std::uint64_t burst_interval_ns = 2000;
  static constexpr unsigned longest_burst = 4;
  static constexpr std::uint64_t back_off_ns = 5000;

  std::uint64_t latest_wait_ = 0;
  unsigned waits_in_burst_ = 0;
};

[[gnu::tls_model("initial-exec")]] constinit thread_local wait_pacing pacing;

/// `demand` counts this thread, unless it is null.
template <class Function, class... Arguments>
[[gnu::noinline]] void wait_for_lock(const void* lock, const void* caller, std::atomic<int>* demand,
                                     Function* acquire, Arguments... arguments) {
  const tscope_site site = want_lock(lock) ? site_of(chain_from(caller)) : site_of_call(caller);
  const lock_attempt attempt(lock, caller);
  tscope_context blocked = TSCOPE_THREAD_BLOCK_AT(TSCOPE_STOP_LOCK, site);
  if (pacing.should_back_off()) {
    if (demand != nullptr) demand->fetch_sub(1, std::memory_order_relaxed);
    pacing.back_off();
    if (demand != nullptr) demand->fetch_add(1, std::memory_order_relaxed);
  }
  acquire(arguments...);
  TSCOPE_THREAD_UNBLOCK(blocked);
  attempt.succeed();
}

void set_lock(lock_function& next, test_function& test, const void* caller, void* lock) {
  const openmp_runtime& runtime = runtime_of(caller);
  auto* const acquire = next.in(runtime);
  // A lock that another library serves is not libgomp's to test.
  if (tracer_of_call(runtime, caller) == nullptr ||
      !runtime.library.has(reinterpret_cast<const void*>(acquire)))
    acquire(lock);
  else if (test.in(runtime)(lock) == 0)
    wait_for_lock(lock, caller, nullptr, acquire, lock);
  else
    begin_hold(lock, caller);
}

void unset_lock(lock_function& next, const void* caller, void* lock) {
  const openmp_runtime& runtime = runtime_of(caller);
  // libomp tells of its own releases.
  if (runtime.is_libgomp) end_hold(lock, caller);
  next.in(runtime)(lock);
}

/// A lock that libgomp keeps to itself cannot be tested, so the threads that want it are counted.
class hidden_lock {
public:
  using demand_of = std::atomic<int> openmp_runtime::*;

  void start(runtime_function<void()>& next, demand_of demand, const void* caller) {
    openmp_runtime& runtime = runtime_of(caller);
    const bool is_traced = tracer_of_call(runtime, caller) != nullptr;
    const bool is_taken =
        runtime.is_libgomp && (runtime.*demand).fetch_add(1, std::memory_order_relaxed) > 0;
    if (is_traced && is_taken) {
      wait_for_lock(&(runtime.*demand), caller, &(runtime.*demand), next.in(runtime));
    } else {
      next.in(runtime)();
      begin_hold(&(runtime.*demand), caller);
    }
    held_in_ = &runtime;
  }

  void end(runtime_function<void()>& next, demand_of demand, const void* caller) {
    openmp_runtime& runtime = held_in_ != nullptr ? *held_in_ : runtime_of(caller);
    held_in_ = nullptr;
    end_hold(&(runtime.*demand), caller);
    next.in(runtime)();
    if (runtime.is_libgomp) (runtime.*demand).fetch_sub(1, std::memory_order_relaxed);
  }

private:
  /// The call that ends it is often a jump, whose return address says nothing.
  openmp_runtime* held_in_ = nullptr;
};

[[gnu::tls_model("initial-exec")]] constinit thread_local hidden_lock unnamed_critical;
[[gnu::tls_model("initial-exec")]] constinit thread_local hidden_lock atomic_lock;

} // namespace
} // namespace tscope::adapters::gomp

using namespace tscope::adapters;
using namespace tscope::adapters::gomp;

#define INTERPOSE_HIDDEN_LOCK(kind, lock)                                                          \
  INTERPOSE_OPENMP(GOMP_##kind##_start, "GOMP_1.0", void, ()) {                                    \
    (lock).start(next_GOMP_##kind##_start, &openmp_runtime::kind##_demand, CALLER);                \
  }                                                                                                \
  INTERPOSE_OPENMP(GOMP_##kind##_end, "GOMP_1.0", void, ()) {                                      \
    (lock).end(next_GOMP_##kind##_end, &openmp_runtime::kind##_demand, CALLER);                    \
  }

INTERPOSE_HIDDEN_LOCK(critical, unnamed_critical)
INTERPOSE_HIDDEN_LOCK(atomic, atomic_lock)

// On Linux, the word that the compiler sets aside for the name is itself a simple lock.
INTERPOSE_OPENMP(GOMP_critical_name_start, "GOMP_1.0", void, (void* name)) {
  static constinit test_function test("omp_test_lock", "OMP_1.0");
  set_lock(next_GOMP_critical_name_start, test, CALLER, name);
}

INTERPOSE_OPENMP(GOMP_critical_name_end, "GOMP_1.0", void, (void* name)) {
  unset_lock(next_GOMP_critical_name_end, CALLER, name);
}

#define INTERPOSE_SET(id, kind, version)                                                           \
  INTERPOSE_OPENMP_AS(id, omp_set_##kind, version, void, (void* lock)) {                           \
    static constinit test_function test("omp_test_" #kind, version);                               \
    set_lock(next_##id, test, CALLER, lock);                                                       \
  }                                                                                                \
  INTERPOSE_OPENMP_AS(un##id, omp_unset_##kind, version, void, (void* lock)) {                     \
    unset_lock(next_un##id, CALLER, lock);                                                         \
  }

// Nested locks changed their layout with OpenMP 3.0. The names that end with _ are Fortran's.
#define INTERPOSE_LOCKS(age, version)                                                              \
  INTERPOSE_SET(age##_lock, lock, version)                                                         \
  INTERPOSE_SET(age##_nest_lock, nest_lock, version)                                               \
  INTERPOSE_SET(age##_fortran_lock, lock_, version)                                                \
  INTERPOSE_SET(age##_fortran_nest_lock, nest_lock_, version)

INTERPOSE_LOCKS(old, "OMP_1.0")
INTERPOSE_LOCKS(new, "OMP_3.0")

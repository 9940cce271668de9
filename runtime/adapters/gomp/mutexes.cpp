// Locks and critical sections. One that has always been free records nothing.
#include "adapters/gomp/calls.hpp"
#include "adapters/pthread/calls.hpp"
#include "adapters/pthread/held_locks.hpp"

namespace tscope::adapters::gomp {
namespace {

using lock_function = runtime_function<void(void*)>;
using test_function = runtime_query<int(void*)>;

template <class Function, class... Arguments>
[[gnu::noinline]] void wait_for_lock(const void* lock, const void* caller, Function* acquire,
                                     Arguments... arguments) {
  lock_attempt attempt(lock, caller);
  if (attempt.begin_quiet_wait()) {
    begin_call(for_lock, caller);
    acquire(arguments...);
    end_call();
  } else {
    const tscope_site site =
        attempt.begin_logged_wait() ? site_of(chain_from(caller)) : site_of_call(caller);
    tscope_context blocked = TSCOPE_THREAD_BLOCK_AT(TSCOPE_STOP_LOCK, site);
    acquire(arguments...);
    TSCOPE_THREAD_UNBLOCK(blocked);
  }
  attempt.succeed();
}

void set_lock(const openmp_runtime& runtime, lock_function& next, test_function& test,
              const void* caller, void* lock) {
  auto* const acquire = next.in(runtime);
  // A lock that another library serves is not libgomp's to test.
  if (tracer_of_call(runtime, caller) == nullptr ||
      !runtime.library.has(reinterpret_cast<const void*>(acquire)))
    acquire(lock);
  else if (test.in(runtime)(lock) == 0)
    wait_for_lock(lock, caller, acquire, lock);
  else
    begin_hold(lock, caller);
}

void unset_lock(lock_function& next, const void* caller, void* lock) {
  const openmp_runtime& runtime = runtime_of_jump(caller);
  // libomp tells of its own releases.
  if (runtime.is_libgomp) end_hold(lock, caller);
  next.in(runtime)(lock);
}

/// A lock that libgomp keeps to itself cannot be tested, so the threads that want it are counted.
using demand_of = std::atomic<int> openmp_runtime::*;

void take_hidden_lock(runtime_function<void()>& next, demand_of demand, const void* caller) {
  openmp_runtime& runtime = runtime_of(caller);
  const bool is_traced = tracer_of_call(runtime, caller) != nullptr;
  const bool is_taken =
      runtime.is_libgomp && (runtime.*demand).fetch_add(1, std::memory_order_relaxed) > 0;
  if (is_traced && is_taken) {
    wait_for_lock(&(runtime.*demand), caller, next.in(runtime));
  } else {
    next.in(runtime)();
    begin_hold(&(runtime.*demand), caller);
  }
}

void release_hidden_lock(runtime_function<void()>& next, demand_of demand, const void* caller) {
  openmp_runtime& runtime = runtime_of_jump(caller);
  end_hold(&(runtime.*demand), caller);
  next.in(runtime)();
  if (runtime.is_libgomp) (runtime.*demand).fetch_sub(1, std::memory_order_relaxed);
}

} // namespace
} // namespace tscope::adapters::gomp

using namespace tscope::adapters;
using namespace tscope::adapters::gomp;

#define INTERPOSE_HIDDEN_LOCK(kind)                                                                \
  INTERPOSE_OPENMP(GOMP_##kind##_start, "GOMP_1.0", void, ()) {                                    \
    take_hidden_lock(next_GOMP_##kind##_start, &openmp_runtime::kind##_demand, CALLER);            \
  }                                                                                                \
  INTERPOSE_OPENMP(GOMP_##kind##_end, "GOMP_1.0", void, ()) {                                      \
    release_hidden_lock(next_GOMP_##kind##_end, &openmp_runtime::kind##_demand, CALLER);           \
  }

INTERPOSE_HIDDEN_LOCK(critical)
INTERPOSE_HIDDEN_LOCK(atomic)

// On Linux, the word that the compiler sets aside for the name is itself a simple lock.
INTERPOSE_OPENMP(GOMP_critical_name_start, "GOMP_1.0", void, (void* name)) {
  static constinit test_function test("omp_test_lock", "OMP_1.0");
  set_lock(runtime_of(CALLER), next_GOMP_critical_name_start, test, CALLER, name);
}

INTERPOSE_OPENMP(GOMP_critical_name_end, "GOMP_1.0", void, (void* name)) {
  unset_lock(next_GOMP_critical_name_end, CALLER, name);
}

#define INTERPOSE_SET(id, kind, version)                                                           \
  INTERPOSE_OPENMP_AS(id, omp_set_##kind, version, void, (void* lock)) {                           \
    static constinit test_function test("omp_test_" #kind, version);                               \
    set_lock(runtime_of_jump(CALLER), next_##id, test, CALLER, lock);                              \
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

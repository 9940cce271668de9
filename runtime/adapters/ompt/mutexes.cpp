#include "adapters/ompt/mutexes.hpp"

#include "adapters/ompt/libomp.hpp"
#include "adapters/openmp/jumps.hpp"
#include "adapters/pthread/held_locks.hpp"
#include "adapters/pthread/threads.hpp"
#include "format/hash.hpp"
#include "support/cpu_mask.hpp"
#include "support/futex.hpp"

#include <array>
#include <utility>

namespace tscope::adapters::ompt {
namespace {

struct attempt {
  bool is_test = false;
  bool is_counted = false;
  bool is_shown = false;
  bool needs_release = false;
  tscope_context blocked{};
};

[[gnu::tls_model("initial-exec")]] constinit thread_local attempt own_attempt;

/// Mutexes that share a place now and then show a wait of a few nanoseconds.
struct alignas(cache_line) demand {
  std::atomic<int> threads{0};
  std::atomic<const attempt*> holder{nullptr};
};

constinit std::array<demand, 4096> demands;

demand& demand_for(ompt_wait_id_t id) {
  return demands[hash_of(id) >> 52U];
}

const void* address_of(ompt_wait_id_t id) {
  return reinterpret_cast<const void*>(id); // NOLINT(performance-no-int-to-ptr)
}

void end_attempt() {
  if (std::exchange(own_attempt.is_shown, false)) TSCOPE_THREAD_UNBLOCK(own_attempt.blocked);
}

/// Older libomps report a test as if it waited, and say nothing if it fails.
int test_lock(runtime_function<int(void*)>& next, const void* caller, void* lock) {
  own_attempt.is_test = true;
  const int result = next.in(runtime_of_jump(caller))(lock);
  own_attempt.is_test = false;
  return result;
}

} // namespace

void on_mutex_wanted(ompt_mutex_t kind, unsigned /*hint*/, unsigned /*implementation*/,
                     ompt_wait_id_t id, const void* code) {
  if (own_attempt.is_test || kind == ompt_mutex_test_lock || kind == ompt_mutex_test_nest_lock)
    return;
  demand& wanted = demand_for(id);
  own_attempt.is_counted = true;
  const bool is_taken = wanted.threads.fetch_add(1, std::memory_order_relaxed) > 0 &&
                        wanted.holder.load(std::memory_order_relaxed) != &own_attempt;
  // An ordered block waits for its turn, even while nobody is inside.
  if ((!is_taken && kind != ompt_mutex_ordered) || !is_traced_thread()) return;
  own_attempt.is_shown = true;
  own_attempt.needs_release = want_lock(address_of(id));
  own_attempt.blocked = TSCOPE_THREAD_BLOCK_AT(TSCOPE_STOP_LOCK, site_in_program(code));
}

void on_mutex_acquired(ompt_mutex_t /*kind*/, ompt_wait_id_t id, const void* code) {
  demand& wanted = demand_for(id);
  // libomp tells of a release only afterwards, and the log must have it before the next run.
  if (std::exchange(own_attempt.needs_release, false))
    for (int spins = 0; spins < 200 && wanted.holder.load() != nullptr; ++spins) relax_cpu();
  if (!std::exchange(own_attempt.is_counted, false))
    wanted.threads.fetch_add(1, std::memory_order_relaxed);
  wanted.holder.store(&own_attempt, std::memory_order_relaxed);
  end_attempt();
  begin_hold(address_of(id), call_in_program(code));
}

void on_mutex_released(ompt_mutex_t /*kind*/, ompt_wait_id_t id, const void* code) {
  end_hold(address_of(id), call_in_program(code));
  demand& wanted = demand_for(id);
  if (wanted.holder.load(std::memory_order_relaxed) == &own_attempt)
    wanted.holder.store(nullptr, std::memory_order_relaxed);
  wanted.threads.fetch_sub(1, std::memory_order_relaxed);
}

void on_nested_lock(ompt_scope_endpoint_t endpoint, ompt_wait_id_t id, const void* /*code*/) {
  if (endpoint != ompt_scope_begin) return;
  if (std::exchange(own_attempt.is_counted, false))
    demand_for(id).threads.fetch_sub(1, std::memory_order_relaxed);
  end_attempt();
}

} // namespace tscope::adapters::ompt

#define INTERPOSE_TEST(id, name, version)                                                          \
  INTERPOSE_OPENMP_AS(id, name, version, int, (void* lock)) {                                      \
    return tscope::adapters::ompt::test_lock(next_##id, CALLER, lock);                             \
  }

// The first version is libomp's own, and the second that of a program built for libgomp.
#define INTERPOSE_TESTS(id, name)                                                                  \
  INTERPOSE_TEST(llvm_##id, name, "VERSION")                                                       \
  INTERPOSE_TEST(gnu_##id, name, "OMP_3.0")

INTERPOSE_TESTS(test_lock, omp_test_lock)
INTERPOSE_TESTS(test_nest_lock, omp_test_nest_lock)
INTERPOSE_TESTS(fortran_test_lock, omp_test_lock_)
INTERPOSE_TESTS(fortran_test_nest_lock, omp_test_nest_lock_)

#include "adapters/ompt/depend_clauses.hpp"

#include "adapters/ompt/libomp.hpp"
#include "adapters/openmp/gaps.hpp"

namespace tscope::adapters::ompt {
namespace {

/// Keeps the clauses for the callback that the call will make.
class call_with_clauses {
public:
  call_with_clauses(const void* caller, int count, const depend_clause* list, int unaliased_count,
                    const depend_clause* unaliased)
      : runtime(runtime_of(caller)) {
    // libomp also calls these itself, for a call that has been noted.
    if (!runtime.library.has(caller)) latest_passed_call = {caller};
    clauses_of_call = {true,
                       {std::span(list, static_cast<std::size_t>(count)),
                        std::span(unaliased, static_cast<std::size_t>(unaliased_count))}};
  }
  call_with_clauses(const call_with_clauses&) = delete;
  call_with_clauses& operator=(const call_with_clauses&) = delete;
  ~call_with_clauses() { clauses_of_call = {}; }

  const openmp_runtime& runtime;
};

} // namespace
} // namespace tscope::adapters::ompt

using namespace tscope::adapters;
using namespace tscope::adapters::ompt;

INTERPOSE_OPENMP_AS(task_with_deps, __kmpc_omp_task_with_deps, "VERSION", int,
                    (void* place, int thread, void* fresh, int count, depend_clause* list,
                     int unaliased_count, depend_clause* unaliased)) {
  const call_with_clauses call(CALLER, count, list, unaliased_count, unaliased);
  return next_task_with_deps.in(call.runtime)(place, thread, fresh, count, list, unaliased_count,
                                              unaliased);
}

INTERPOSE_OPENMP_AS(wait_deps, __kmpc_omp_wait_deps, "VERSION", void,
                    (void* place, int thread, int count, depend_clause* list, int unaliased_count,
                     depend_clause* unaliased)) {
  const call_with_clauses call(CALLER, count, list, unaliased_count, unaliased);
  next_wait_deps.in(call.runtime)(place, thread, count, list, unaliased_count, unaliased);
}

INTERPOSE_OPENMP_AS(taskwait_deps, __kmpc_omp_taskwait_deps_51, "VERSION", void,
                    (void* place, int thread, int count, depend_clause* list, int unaliased_count,
                     depend_clause* unaliased, int has_nowait)) {
  const call_with_clauses call(CALLER, count, list, unaliased_count, unaliased);
  next_taskwait_deps.in(call.runtime)(place, thread, count, list, unaliased_count, unaliased,
                                      has_nowait);
}

INTERPOSE_OPENMP_AS(doacross_init, __kmpc_doacross_init, "VERSION", void,
                    (void* place, int thread, int count, const void* dimensions)) {
  doacross_gap.report();
  next_doacross_init.in(runtime_of(CALLER))(place, thread, count, dimensions);
}

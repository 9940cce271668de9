// Parallel regions. libgomp is given a function of ours, which each thread of the team runs.
//
// The region's last barrier comes after that function has returned. So a thread's wait begins as it
// returns, and a worker's lasts until it is given its next region.
#include "adapters/gomp/loops.hpp"
#include "adapters/openmp/unseen_openmp.hpp"

namespace tscope::adapters::gomp {
namespace {

/// What each thread of the team gets.
struct region_call {
  /// GOMP_parallel_reductions reads the first word of the data.
  void* reductions;
  outlined_function outlined;
  void* data;
  const team_member* master;
  region* team;
  /// Of a region that starts with one, as `parallel for` and `parallel sections` may.
  const loop_shape* loop = nullptr;
};

/// Gives that from the arguments after the number of threads.
using loop_reader = loop_shape (*)(const openmp_runtime&, const word*);

template <schedule By> loop_shape read_loop(const openmp_runtime& runtime, const word* bounds) {
  return shape_of_signed(runtime, By, bounds);
}

loop_shape read_sections(const openmp_runtime& /*runtime*/, const word* count) {
  return shape_of_sections(*count);
}

void end_part_of_region(team_member& self) {
  task& implicit = self.current();
  const tscope_site site = implicit.enclosing_site();
  implicit.end_conjunct();
  if (implicit.is_worker()) implicit.forget_region();
  self.begin_wait(TSCOPE_STOP_BARRIER, site);
}

void run_part_of_region(void* argument) {
  const region_call& call = *static_cast<const region_call*>(argument);
  // The handle follows the call. Fetched together, the two lines cost one wait between them.
  __builtin_prefetch(static_cast<const char*>(argument) + cache_line, 1);
  team_member* self = team_member::of_this_thread();
  bool is_traced = self != nullptr;
  if (is_traced && self == call.master) {
    self->forms_team = false;
  } else if (is_traced) {
    if (self->current().is_worker()) self->end_implicit_task();
    is_traced = self->begin_implicit_task(call.team, 0, true);
  }
  if (is_traced && call.loop != nullptr)
    begin_loop(member_of_outermost_team(*call.team->runtime), *call.loop);
  run_outlined(call.outlined, call.data);
  if (is_traced) end_part_of_region(*self);
}

/// False if there is no memory.
bool begin_region(team_member& self, region& team) {
  self.forms_team = self.begin_implicit_task(&team, 0, false);
  return self.forms_team;
}

void end_region(team_member& self, region& team) {
  self.end_implicit_task();
  team.end();
}

template <loop_reader ReadLoop = nullptr, bool HasReductions = false, class Result, class... Rest>
Result run_region(runtime_function<Result(outlined_function, void*, Rest...)>& next,
                  const void* caller, outlined_function outlined, void* data,
                  std::type_identity_t<Rest>... rest) {
  openmp_runtime& runtime = runtime_of(outlined, caller);
  team_member* self = tracer_of_call(runtime, caller, outlined);
  if (self == nullptr) {
    if (runtime.is_libgomp) note_untraced_region();
    return next.in(runtime)(outlined, data, rest...);
  }

  // Workers read these and write to the handle, so they are kept off the lines of the live stack.
  struct alignas(cache_line) {
    region_call call;
    alignas(cache_line) region team;
  } shared{{HasReductions ? *static_cast<void**>(data) : nullptr, outlined, data, self, nullptr},
           {runtime, site_of(outlined)}};
  shared.call.team = &shared.team;
  loop_shape loop;
  if constexpr (ReadLoop != nullptr) {
    loop = ReadLoop(runtime, std::array{rest...}.data() + 1);
    shared.call.loop = &loop;
  }
  if (!begin_region(*self, shared.team)) return next.in(runtime)(outlined, data, rest...);
  const Result result = next.in(runtime)(run_part_of_region, &shared.call, rest...);
  end_region(*self, shared.team);
  return result;
}

/// Before GCC 4.9, the program called the function itself, between a start and GOMP_parallel_end.
struct split_region : in_block<split_region> {
  split_region(region_call of_team, split_region* around) : call(of_team), outer(around) {}

  region_call call; ///< its `team` is null unless it is traced
  split_region* outer;
};

[[gnu::tls_model("initial-exec")]] constinit thread_local split_region* open_split_region = nullptr;

template <class... Rest>
word start_region(runtime_function<word(outlined_function, void*, Rest...)>& next,
                  const void* caller, outlined_function outlined, void* data,
                  std::type_identity_t<Rest>... rest) {
  openmp_runtime& runtime = runtime_of(outlined, caller);
  team_member* self = tracer_of_call(runtime, caller, outlined);
  auto* open = new split_region({nullptr, outlined, data, self, nullptr}, open_split_region);
  if (open == nullptr) return next.in(runtime)(outlined, data, rest...);
  open_split_region = open;
  region* team = self != nullptr ? new region(runtime, site_of(outlined)) : nullptr;
  if (team == nullptr || !begin_region(*self, *team))
    return next.in(runtime)(outlined, data, rest...);
  open->call.team = team;
  next.in(runtime)(run_part_of_region, &open->call, rest...);
  self->forms_team = false;
  return 0;
}

} // namespace
} // namespace tscope::adapters::gomp

using namespace tscope::adapters;
using namespace tscope::adapters::gomp;

// The result is a word, since that of a void function does no harm.
#define INTERPOSE_REGION(run, name, version, parameters, ...)                                      \
  INTERPOSE_OPENMP(name, version, word, parameters) {                                              \
    return run(next_##name, CALLER, outlined, data, __VA_ARGS__);                                  \
  }

#define WITH_1(run, name, version)                                                                 \
  INTERPOSE_REGION(run, name, version, (outlined_function outlined, void* data, word a), a)
#define WITH_3(run, name, version)                                                                 \
  INTERPOSE_REGION(run, name, version,                                                             \
                   (outlined_function outlined, void* data, word a, word b, word c), a, b, c)
#define WITH_6(run, name, version)                                                                 \
  INTERPOSE_REGION(                                                                                \
      run, name, version,                                                                          \
      (outlined_function outlined, void* data, word a, word b, word c, word d, word e, word f), a, \
      b, c, d, e, f)

// Some take fewer arguments than are passed on here, which does no harm either.
WITH_3(run_region, GOMP_parallel, "GOMP_4.0")
WITH_3(run_region<read_sections>, GOMP_parallel_sections, "GOMP_4.0")
WITH_3((run_region<nullptr, true>), GOMP_parallel_reductions, "GOMP_5.0")

#define PARALLEL_LOOP(kind, version, by)                                                           \
  WITH_6(run_region<read_loop<schedule::by>>, GOMP_parallel_loop_##kind, version)

PARALLEL_LOOP(static, "GOMP_4.0", fixed)
PARALLEL_LOOP(dynamic, "GOMP_4.0", dynamic)
PARALLEL_LOOP(guided, "GOMP_4.0", guided)
PARALLEL_LOOP(runtime, "GOMP_4.0", runtime)
PARALLEL_LOOP(nonmonotonic_dynamic, "GOMP_4.5", dynamic)
PARALLEL_LOOP(nonmonotonic_guided, "GOMP_4.5", guided)
PARALLEL_LOOP(nonmonotonic_runtime, "GOMP_5.0", runtime)
PARALLEL_LOOP(maybe_nonmonotonic_runtime, "GOMP_5.0", runtime)

WITH_1(start_region, GOMP_parallel_start, "GOMP_1.0")
WITH_3(start_region, GOMP_parallel_sections_start, "GOMP_1.0")
WITH_6(start_region, GOMP_parallel_loop_static_start, "GOMP_1.0")
WITH_6(start_region, GOMP_parallel_loop_dynamic_start, "GOMP_1.0")
WITH_6(start_region, GOMP_parallel_loop_guided_start, "GOMP_1.0")
WITH_6(start_region, GOMP_parallel_loop_runtime_start, "GOMP_1.0")

INTERPOSE_OPENMP(GOMP_parallel_end, "GOMP_1.0", void, ()) {
  const std::unique_ptr<split_region> open(has_run_out_of_blocks() ? nullptr : open_split_region);
  if (open) open_split_region = open->outer;
  const openmp_runtime& runtime = runtime_of_jump(CALLER);
  team_member* self = tracer_of_call(runtime, CALLER);
  if (self == nullptr || !open || open->call.team == nullptr) {
    next_GOMP_parallel_end.in(runtime)();
    return;
  }
  const std::unique_ptr<region> team(open->call.team);
  end_part_of_region(*self);
  next_GOMP_parallel_end.in(runtime)();
  end_region(*self, *team);
}

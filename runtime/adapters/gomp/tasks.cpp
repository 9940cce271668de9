// Explicit tasks, and the waits for them.
#include "adapters/gomp/depend_list.hpp"
#include "adapters/gomp/events.hpp"
#include "adapters/gomp/task_data.hpp"
#include "adapters/openmp/gaps.hpp"

#include <optional>

#include <alloca.h>

namespace tscope::adapters::gomp {
namespace {

void run_task(void* argument) {
  data_head& head = *static_cast<data_head*>(argument);
  run_as_task(head.record<task>(), [&head] { head.run(); });
}

void run_detached_task(void* argument) {
  data_head& head = *static_cast<data_head*>(argument);
  note_event(head.record<task>(), runtime_of(head.outlined(), nullptr), head.runtime_words[0]);
  run_task(argument);
}

} // namespace
} // namespace tscope::adapters::gomp

using namespace tscope::adapters;
using namespace tscope::adapters::gomp;

// The flags say which of the last three arguments the caller has passed.
INTERPOSE_OPENMP(GOMP_task, "GOMP_2.0", void,
                 (outlined_function outlined, void* data, copy_function copy, long size,
                  long alignment, bool may_defer, unsigned flags, void** depend, int priority,
                  void* event)) {
  openmp_runtime& runtime = runtime_of(outlined, CALLER);
  const auto create = [&](const task_arguments& with) {
    next_GOMP_task.in(runtime)(with.outlined, with.data, with.copy, with.size, with.alignment,
                               may_defer, flags, depend, priority, event);
  };
  const task_arguments given{outlined, data, copy, size, alignment};
  team_member* self = tracer_of_call(runtime, CALLER, outlined);
  if (self == nullptr) return create(given); // NOLINT(readability-avoid-return-with-void-value)

  task& parent = self->current();
  const bool is_detached = (flags & task_flag::is_detached) != 0;
  const tscope_site site = site_of(outlined);
  auto* fresh = new task(parent, runtime, site,
                         {.is_undeferred = !may_defer || parent.is_final(),
                          .is_final = (flags & task_flag::is_final) != 0 || parent.is_final(),
                          .is_shared = is_detached});
  if (fresh == nullptr) return create(given); // NOLINT(readability-avoid-return-with-void-value)
  if ((flags & task_flag::has_dependences) != 0)
    for_each_dependence(depend, [&](dependence each) { fresh->depend(parent, each); });

  // libgomp may choose to run the task here, and then waits for what it depends on, and its event.
  std::optional<task_wait> wait;
  if (is_detached || fresh->has_predecessors()) wait.emplace(*self, TSCOPE_STOP_JOIN, site);
  auto* head = new (alloca(data_head::room_for(given))) data_head(given, fresh, is_detached);
  fresh->hold();
  create(head->in_place_of(given, is_detached ? run_detached_task : run_task));
  if (!is_detached) return;
  note_event(*fresh, runtime, head->runtime_words[0]);
  fresh->let_go();
}

INTERPOSE_OPENMP(GOMP_taskwait, "GOMP_2.0", void, ()) {
  const openmp_runtime& runtime = runtime_of_jump(CALLER);
  team_member* self = tracer_of_call(runtime, CALLER);
  if (self == nullptr || !self->current().has_children()) {
    next_GOMP_taskwait.in(runtime)();
    return;
  }
  {
    const task_wait wait(*self, TSCOPE_STOP_JOIN, site_of(CALLER, self->current()));
    next_GOMP_taskwait.in(runtime)();
  }
  self->current().pass_children();
}

INTERPOSE_OPENMP(GOMP_taskwait_depend, "GOMP_5.0", void, (void** depend)) {
  const openmp_runtime& runtime = runtime_of_jump(CALLER);
  std::optional<task_wait> wait;
  if (team_member* self = tracer_of_call(runtime, CALLER)) {
    for_each_dependence(depend, [self](dependence each) { self->current().await(each); });
    wait.emplace(*self, TSCOPE_STOP_JOIN, site_of(CALLER, self->current()));
  }
  next_GOMP_taskwait_depend.in(runtime)(depend);
}

// It makes a task with no body, which libgomp completes unseen.
INTERPOSE_OPENMP(GOMP_taskwait_depend_nowait, "GOMP_5.1.1", void, (void** depend)) {
  dependence_gap.report();
  next_GOMP_taskwait_depend_nowait.in(runtime_of_jump(CALLER))(depend);
}

INTERPOSE_OPENMP(GOMP_taskgroup_start, "GOMP_4.0", void, ()) {
  openmp_runtime& runtime = runtime_of(CALLER);
  if (team_member* self = tracer_of_call(runtime, CALLER))
    self->current().begin_group(runtime, site_of_call(CALLER));
  next_GOMP_taskgroup_start.in(runtime)();
}

INTERPOSE_OPENMP(GOMP_taskgroup_end, "GOMP_4.0", void, ()) {
  const openmp_runtime& runtime = runtime_of_jump(CALLER);
  team_member* self = tracer_of_call(runtime, CALLER);
  const task_group* group = self != nullptr ? self->current().group() : nullptr;
  if (self == nullptr || group == nullptr) {
    next_GOMP_taskgroup_end.in(runtime)();
    return;
  }
  self->current().end_body_of_group();
  {
    const task_wait wait(*self, TSCOPE_STOP_JOIN, group->site);
    next_GOMP_taskgroup_end.in(runtime)();
  }
  self->current().end_group();
}

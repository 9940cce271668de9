// The OMPT tool's callbacks for regions and tasks.
#include "adapters/ompt/callbacks.hpp"

#include "adapters/ompt/depend_clauses.hpp"
#include "adapters/ompt/libomp.hpp"
#include "adapters/ompt/loops.hpp"
#include "adapters/ompt/mutexes.hpp"
#include "adapters/openmp/gaps.hpp"
#include "adapters/openmp/team_member.hpp"

#include <utility>

namespace tscope::adapters::ompt {
namespace {

bool has_flag(int flags, unsigned flag) {
  return (static_cast<unsigned>(flags) & flag) != 0;
}

task* task_in(const ompt_data_t* data) {
  return data != nullptr ? static_cast<task*>(data->ptr) : nullptr;
}

/// For some constructs, such as taskloop, libomp gives an address of its own or none.
tscope_site site_at(const void* code, const task& inside) {
  const tscope_site site = site_in_program(code);
  return site != 0 ? site : inside.enclosing_site();
}

/// Of a construct that GCC may have made a function of.
tscope_site site_of_construct(const void* code, const task& inside) {
  const void* outlined = latest_passed_call.outlined;
  return outlined != nullptr ? site_of_function(outlined) : site_at(code, inside);
}

/// libomp has regions of its own, which stand in for a `region` by these addresses: one around what
/// each team of a league does, and one in which its helper threads wait for target tasks.
constinit char region_of_one_team = 0;
constinit char region_of_helpers = 0;

region* region_in(const ompt_data_t* parallel) {
  const bool is_libomps =
      parallel->ptr == &region_of_one_team || parallel->ptr == &region_of_helpers;
  return is_libomps ? nullptr : static_cast<region*>(parallel->ptr);
}

void on_parallel_begin(ompt_data_t* /*task*/, const ompt_frame_t* /*frame*/, ompt_data_t* parallel,
                       unsigned /*threads*/, int flags, const void* code) {
  parallel->ptr = nullptr;
  team_member* self = team_member::of_this_thread();
  if (self == nullptr) return;
  const task& parent = self->current();
  if (parent.is_waiting) {
    parallel->ptr = &region_of_helpers;
  } else if (code == nullptr && parent.team() != nullptr && parent.team()->is_league) {
    parallel->ptr = &region_of_one_team;
  } else if (auto* team = new region(*libomp, site_of_construct(code, parent))) {
    team->code = code;
    team->is_league = has_flag(flags, ompt_parallel_league);
    latest_passed_call.outlined = nullptr;
    parallel->ptr = team;
  }
}

void on_parallel_end(ompt_data_t* parallel, ompt_data_t* /*task*/, int /*flags*/,
                     const void* /*code*/) {
  if (team_member::of_this_thread() == nullptr) return;
  const std::unique_ptr<region> team(region_in(parallel));
  parallel->ptr = nullptr;
  if (team) team->end();
}

/// The first task of each team of a league is an "initial" one, as is that of a thread outside all.
void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t* parallel, ompt_data_t* /*task*/,
                      unsigned team_size, unsigned index, int flags) {
  team_member* self = team_member::of_this_thread();
  if (self == nullptr) return;
  if (endpoint != ompt_scope_begin) {
    self->end_implicit_task();
  } else if (!has_flag(flags, ompt_task_initial) || parallel->ptr != nullptr) {
    self->begin_implicit_task(region_in(parallel), team_size, index != 0);
    // They spin until all have started.
    if (parallel->ptr == &region_of_helpers) self->begin_wait(TSCOPE_STOP_BARRIER, 0);
  }
}

void create_task(task& parent, ompt_data_t& created, int flags, const void* code) {
  // The tasks of a taskloop all have the site of what is around them.
  const tscope_site site = libomp->library.has(code) && !has_depend_clauses()
                               ? parent.enclosing_site()
                               : site_of_construct(code, parent);
  latest_passed_call.outlined = nullptr;
  // A team of one runs every task at once, though the program allows more.
  auto* fresh = new task(
      parent, *libomp, site,
      {.is_undeferred = has_flag(flags, ompt_task_undeferred) && !parent.is_in_team_of_one(),
       .is_shared = has_flag(flags, ompt_task_untied)});
  created.ptr = fresh;
  if (fresh != nullptr) take_depend_clauses([&](dependence each) { fresh->depend(parent, each); });
}

void on_task_create(ompt_data_t* parent, const ompt_frame_t* /*frame*/, ompt_data_t* created,
                    int flags, int has_dependences, const void* code) {
  team_member* self = team_member::of_this_thread();
  if (self == nullptr) return;
  if (has_dependences != 0 && !has_depend_clauses()) dependence_gap.report();
  if (has_flag(flags, ompt_task_taskwait)) {
    self->switch_to(task_in(parent));
    take_depend_clauses([self](dependence each) { self->current().await(each); });
    self->begin_wait(TSCOPE_STOP_JOIN, site_of_construct(code, self->current()));
  } else if (has_flag(flags, ompt_task_explicit | ompt_task_target)) {
    create_task(self->current(), *created, flags, code);
  }
}

void on_task_schedule(ompt_data_t* prior, ompt_task_status_t status, ompt_data_t* next) {
  team_member* self = team_member::of_this_thread();
  if (self == nullptr) return;
  task* left = task_in(prior);
  if (status == ompt_taskwait_complete) {
    self->end_wait();
  } else if (status == ompt_task_early_fulfill || status == ompt_task_late_fulfill) {
    if (left == nullptr) return;
    left->fulfil();
    if (status == ompt_task_late_fulfill) left->retire();
  } else if (left == nullptr || status == ompt_task_switch || status == ompt_task_yield) {
    self->switch_to(task_in(next));
  } else if (!left->has_started()) {
    prior->ptr = nullptr;
    left->drop();
    self->switch_to(task_in(next));
  } else {
    self->complete(*left, task_in(next));
    // A detached task lasts until its event is fulfilled.
    if (status == ompt_task_detach) return;
    prior->ptr = nullptr;
    left->retire();
  }
}

void on_sync_region(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint,
                    ompt_data_t* /*parallel*/, ompt_data_t* /*task*/, const void* code) {
  team_member* self = kind == ompt_sync_region_taskgroup ? team_member::of_this_thread() : nullptr;
  if (self == nullptr) return;
  if (endpoint == ompt_scope_begin)
    self->current().begin_group(*libomp, site_of_construct(code, self->current()));
  else
    self->current().end_group();
  latest_passed_call.outlined = nullptr;
}

/// Before OpenMP 5.1 every implicit barrier has this kind. libomp then gives the last one of a
/// region the region's address, or on a worker none.
constexpr int any_implicit_barrier = 2;

bool ends_region(ompt_sync_region_t kind, const task& waiting, const void* code) {
  const bool has_code = !waiting.is_worker() && waiting.team() != nullptr;
  return kind == ompt_sync_region_barrier_implicit_parallel ||
         kind == ompt_sync_region_barrier_teams ||
         (kind == any_implicit_barrier && code == (has_code ? waiting.team()->code : nullptr));
}

void begin_wait(team_member& self, ompt_sync_region_t kind, const void* code) {
  task& waiting = self.current();
  const bool is_barrier = kind != ompt_sync_region_taskwait && kind != ompt_sync_region_taskgroup;
  if (kind == ompt_sync_region_taskgroup) waiting.end_body_of_group();
  const bool is_last = ends_region(kind, waiting, code);
  // The last barrier needs no gate, but with the old kind that is only a guess.
  if (is_barrier && (!is_last || kind == any_implicit_barrier)) waiting.arrive_at_barrier();
  if (is_last) waiting.end_conjunct();
  self.begin_wait(is_barrier ? TSCOPE_STOP_BARRIER : TSCOPE_STOP_JOIN,
                  is_last ? waiting.enclosing_site() : site_at(code, waiting));
}

void end_wait(team_member& self, ompt_sync_region_t kind, bool is_in_region) {
  task& waiting = self.current();
  if (kind == ompt_sync_region_taskwait || kind == ompt_sync_region_taskgroup) {
    self.end_wait();
    if (kind == ompt_sync_region_taskwait) waiting.pass_children();
    return;
  }
  // A worker hears of the end of a region's last barrier only as the next region starts, and by
  // then the region is gone.
  if (!is_in_region && waiting.is_worker()) return;
  self.end_wait();
  if (is_in_region) {
    waiting.rejoin();
    waiting.pass_barrier();
  } else {
    // The region's end joins all that the barrier would.
    waiting.pass_children();
  }
}

void on_sync_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t* parallel,
                  ompt_data_t* waiting, const void* code) {
  team_member* self = kind != ompt_sync_region_reduction ? team_member::of_this_thread() : nullptr;
  if (self == nullptr) return;
  self->switch_to(task_in(waiting));
  if (endpoint == ompt_scope_begin)
    begin_wait(*self, kind, code);
  else
    end_wait(*self, kind, parallel != nullptr);
}

} // namespace

void set_callbacks(ompt_set_callback_t set_callback) {
// The conversion checks each callback's signature.
#define SET(event, type, callback)                                                                 \
  set_callback(ompt_callback_##event,                                                              \
               reinterpret_cast<ompt_callback_t>(ompt_callback_##type##_t{callback}))
  SET(parallel_begin, parallel_begin, on_parallel_begin);
  SET(parallel_end, parallel_end, on_parallel_end);
  SET(implicit_task, implicit_task, on_implicit_task);
  SET(task_create, task_create, on_task_create);
  SET(task_schedule, task_schedule, on_task_schedule);
  SET(sync_region, sync_region, on_sync_region);
  SET(sync_region_wait, sync_region, on_sync_wait);
  SET(work, work, on_work);
  SET(masked, masked, on_masked);
  SET(mutex_acquire, mutex_acquire, on_mutex_wanted);
  SET(mutex_acquired, mutex, on_mutex_acquired);
  SET(mutex_released, mutex, on_mutex_released);
  SET(nest_lock, nest_lock, on_nested_lock);
#undef SET
}

} // namespace tscope::adapters::ompt

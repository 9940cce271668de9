// The OMPT tool.
#include "block_pool.hpp"
#include "call_sites.hpp"
#include "loaded_object.hpp"
#include "mutexes.hpp"
#include "outlined_code.hpp"
#include "process.hpp"
#include "runtime_choice.hpp"
#include "team_member.hpp"
#include "warn.hpp"

#include <span>

namespace tscope::adapters {
namespace {

constinit loaded_object openmp_runtime;

bool has_flag(int flags, ompt_task_flag_t flag) {
  return (static_cast<unsigned>(flags) & flag) != 0;
}

task* task_in(const ompt_data_t* data) {
  return data != nullptr ? static_cast<task*>(data->ptr) : nullptr;
}

/// For some constructs, such as taskloop, libomp gives an address of its own or none.
tscope_site site_at(const void* code, const task& inside) {
  return code == nullptr || openmp_runtime.has(code) ? inside.enclosing_site() : site_of_call(code);
}

/// Of a construct that GCC may have made a function of.
tscope_site site_of_construct(const void* code, const task& inside) {
  return tscope_outlined_code != nullptr ? site_of_function(tscope_outlined_code)
                                         : site_at(code, inside);
}

/// Runs `body` for a traced thread. Without memory the log ends, and the program goes on.
template <class Body> void for_member(Body body) noexcept {
  static constinit std::atomic<bool> has_failed{false};
  try {
    if (team_member* self =
            has_failed.load(std::memory_order_relaxed) ? nullptr : team_member::of_this_thread())
      body(*self);
  } catch (const std::bad_alloc&) {
    if (!has_failed.exchange(true)) warn("out of memory for OpenMP's tasks; tracing has stopped");
    TSCOPE_TRACE_STOP("out of memory");
  }
}

void on_thread_begin(ompt_thread_t kind, ompt_data_t* /*thread*/) {
  if (kind == ompt_thread_worker) for_member([](team_member& self) { self.begin_as_worker(); });
}

void on_thread_end(ompt_data_t* /*thread*/) {
  for_member([](team_member& self) { self.end_wait(); });
  team_member::end_thread();
}

void on_parallel_begin(ompt_data_t* /*task*/, const ompt_frame_t* /*frame*/, ompt_data_t* parallel,
                       unsigned /*threads*/, int /*flags*/, const void* code) {
  for_member([=](team_member& self) {
    auto* team = new region;
    team->code = code;
    team->site = site_of_construct(code, self.current());
    tscope_outlined_code = nullptr;
    TSCOPE_CONJUNCTION_BEGIN(team->handle, team->site);
    parallel->ptr = team;
  });
}

void on_parallel_end(ompt_data_t* parallel, ompt_data_t* /*task*/, int /*flags*/,
                     const void* /*code*/) {
  for_member([=](team_member& /*self*/) {
    const std::unique_ptr<region> team(static_cast<region*>(std::exchange(parallel->ptr, nullptr)));
    if (team) TSCOPE_CONJUNCTION_END(team->handle);
  });
}

void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t* parallel, ompt_data_t* /*task*/,
                      unsigned team_size, unsigned index, int flags) {
  if (has_flag(flags, ompt_task_initial)) return;
  for_member([=](team_member& self) {
    if (endpoint == ompt_scope_begin)
      self.begin_implicit_task(static_cast<region*>(parallel->ptr), team_size, index != 0);
    else
      self.end_implicit_task();
  });
}

void on_task_create(ompt_data_t* parent, const ompt_frame_t* /*frame*/, ompt_data_t* created,
                    int flags, int /*has_dependences*/, const void* code) {
  for_member([=](team_member& self) {
    task& creator = self.current();
    if (has_flag(flags, ompt_task_taskwait)) {
      self.switch_to(task_in(parent));
      self.begin_wait(TSCOPE_STOP_JOIN, site_of_construct(code, creator));
    } else if (has_flag(flags, ompt_task_explicit)) {
      // A team of one runs every task at once, though the program allows more.
      const bool is_undeferred =
          has_flag(flags, ompt_task_undeferred) && !creator.is_in_team_of_one();
      // The tasks of a taskloop all have the site of what is around them.
      const tscope_site site =
          openmp_runtime.has(code) ? creator.enclosing_site() : site_of_construct(code, creator);
      tscope_outlined_code = nullptr;
      auto fresh = std::allocate_shared<task>(block_pool<task>(), creator, site, is_undeferred);
      created->ptr = fresh.get();
      fresh->self = fresh;
    }
  });
}

access access_of(ompt_dependence_type_t type) {
  switch (type) {
  case ompt_dependence_type_in: return access::read;
  case ompt_dependence_type_mutexinoutset: return access::exclusive_set;
  case ompt_dependence_type_inoutset: return access::set;
  default: return access::write;
  }
}

void on_dependences(ompt_data_t* dependent, const ompt_dependence_t* dependences, int count) {
  for_member([=](team_member& self) {
    for (const ompt_dependence_t& each : std::span(dependences, static_cast<std::size_t>(count))) {
      if (each.dependence_type == ompt_dependence_type_source ||
          each.dependence_type == ompt_dependence_type_sink)
        continue;
      if (task* fresh = task_in(dependent))
        fresh->depend(self.current(), each.variable.ptr, access_of(each.dependence_type));
      else
        self.current().await(each.variable.ptr, access_of(each.dependence_type));
    }
  });
}

void on_task_schedule(ompt_data_t* prior, ompt_task_status_t status, ompt_data_t* next) {
  if (status == ompt_task_early_fulfill || status == ompt_task_late_fulfill) return;
  for_member([=](team_member& self) {
    if (status == ompt_taskwait_complete) {
      self.end_wait();
      return;
    }
    if (task* ended = task_in(prior);
        ended != nullptr && status != ompt_task_switch && status != ompt_task_yield) {
      prior->ptr = nullptr;
      self.complete(*ended);
    }
    self.switch_to(task_in(next));
  });
}

void on_sync_region(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint,
                    ompt_data_t* /*parallel*/, ompt_data_t* /*task*/, const void* code) {
  if (kind != ompt_sync_region_taskgroup) return;
  for_member([=](team_member& self) {
    if (endpoint == ompt_scope_begin)
      self.current().begin_group(site_of_construct(code, self.current()));
    else
      self.current().end_group();
    tscope_outlined_code = nullptr;
  });
}

/// Before OpenMP 5.1 every implicit barrier has one kind. libomp then gives the last one of a
/// region the region's address, or on a worker none.
bool ends_region(ompt_sync_region_t kind, const task& waiting, const void* code) {
  constexpr int any_implicit_barrier = 2;
  return kind == ompt_sync_region_barrier_implicit_parallel ||
         (kind == any_implicit_barrier &&
          code == (waiting.is_worker() ? nullptr : waiting.code_of_region()));
}

void begin_wait(team_member& self, ompt_sync_region_t kind, const void* code) {
  task& waiting = self.current();
  const bool is_barrier = kind != ompt_sync_region_taskwait && kind != ompt_sync_region_taskgroup;
  if (kind == ompt_sync_region_taskgroup) waiting.end_body_of_group();
  if (is_barrier) waiting.arrive_at_barrier();
  const bool is_last = ends_region(kind, waiting, code);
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
  if (is_in_region) waiting.rejoin();
  waiting.pass_barrier();
}

void on_sync_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t* parallel,
                  ompt_data_t* waiting, const void* code) {
  if (kind == ompt_sync_region_reduction) return;
  for_member([=](team_member& self) {
    self.switch_to(task_in(waiting));
    if (endpoint == ompt_scope_begin)
      begin_wait(self, kind, code);
    else
      end_wait(self, kind, parallel != nullptr);
  });
}

int initialize(ompt_function_lookup_t look_up, int /*device*/, ompt_data_t* /*tool*/) {
  openmp_runtime = object_at(reinterpret_cast<const void*>(look_up));
  const auto set_callback = reinterpret_cast<ompt_set_callback_t>(look_up("ompt_set_callback"));
  if (set_callback == nullptr) return 0;
// The conversion checks each callback's signature.
#define SET(event, type, callback)                                                                 \
  set_callback(ompt_callback_##event,                                                              \
               reinterpret_cast<ompt_callback_t>(ompt_callback_##type##_t{callback}))
  SET(thread_begin, thread_begin, on_thread_begin);
  SET(thread_end, thread_end, on_thread_end);
  SET(parallel_begin, parallel_begin, on_parallel_begin);
  SET(parallel_end, parallel_end, on_parallel_end);
  SET(implicit_task, implicit_task, on_implicit_task);
  SET(task_create, task_create, on_task_create);
  SET(dependences, dependences, on_dependences);
  SET(task_schedule, task_schedule, on_task_schedule);
  SET(sync_region, sync_region, on_sync_region);
  SET(sync_region_wait, sync_region, on_sync_wait);
  SET(mutex_acquire, mutex_acquire, on_mutex_wanted);
  SET(mutex_acquired, mutex, on_mutex_acquired);
  SET(mutex_released, mutex, on_mutex_released);
  SET(nest_lock, nest_lock, on_nested_lock);
#undef SET
  return 1;
}

} // namespace
} // namespace tscope::adapters

extern "C" [[gnu::visibility("default")]] ompt_start_tool_result_t*
ompt_start_tool(unsigned version, const char* runtime);

ompt_start_tool_result_t* ompt_start_tool(unsigned /*version*/, const char* /*runtime*/) {
  using namespace tscope::adapters;
  static constinit ompt_start_tool_result_t tool{initialize, [](ompt_data_t* /*tool*/) {}, {}};
  if (!start_tracing()) return nullptr;
  warn_of_mixed_runtimes();
  return &tool;
}

// What all of libgomp's wrappers share. Each does just what its caller asked, on the caller's own
// runtime, and tells the thread's `team_member` what that meant.
#pragma once

#include "adapters/common/call_sites.hpp"
#include "adapters/openmp/jumps.hpp"
#include "adapters/openmp/passed_call.hpp"
#include "adapters/openmp/team_member.hpp"

namespace tscope::adapters::gomp {

/// The function that GCC made of a construct, and a task's copy constructor.
using outlined_function = void (*)(void*);
using copy_function = void (*)(void*, void*);

/// An argument that we only pass on. Each is an integer or a pointer, in one register or stack
/// slot.
using word = unsigned long;

/// Null unless this call is ours to trace. On libomp it is OMPT's, which is told what it cannot
/// see.
inline team_member* tracer_of_call(const openmp_runtime& runtime, const void* caller,
                                   outlined_function outlined = nullptr) {
  if (runtime.is_libgomp) [[likely]]
    return team_member::of_this_thread();
  latest_passed_call = {caller, reinterpret_cast<const void*>(outlined)};
  return nullptr;
}

inline tscope_site site_of(outlined_function outlined) {
  return site_of_function(reinterpret_cast<const void*>(outlined));
}

/// A call that ends a construct's function is a jump, and leaves no trace of its own line.
inline tscope_site site_of(const void* caller, const task& inside) {
  return ends_host_function(caller) ? inside.enclosing_site() : site_of_call(caller);
}

inline void run_outlined(outlined_function outlined, void* data) {
  call_host(reinterpret_cast<void (*)()>(outlined), data);
}

openmp_runtime& start_work_share(const void* caller);

/// Shows the current task as waiting, for as long as it lives. libgomp may run other tasks
/// meanwhile.
class task_wait {
public:
  task_wait(team_member& self, tscope_stop_reason reason, tscope_site site)
      : self_(self.current().is_waiting ? nullptr : &self) {
    if (self_ != nullptr) self_->begin_wait(reason, site);
  }
  task_wait(const task_wait&) = delete;
  task_wait& operator=(const task_wait&) = delete;
  ~task_wait() {
    if (self_ != nullptr) self_->end_wait();
  }

private:
  /// Null inside another wait, as in a task that reached libgomp without passing through us.
  team_member* self_;
};

} // namespace tscope::adapters::gomp

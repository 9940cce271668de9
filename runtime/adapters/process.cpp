#include "adapters/common/process.hpp"

#include "adapters/common/blocks.hpp"
#include "adapters/common/call_sites.hpp"
#include "adapters/common/next_function.hpp"
#include "adapters/common/other_tracers.hpp"
#include "adapters/gomp/events.hpp"
#include "adapters/mpi/hooks.hpp"
#include "adapters/openmp/openmp_runtime.hpp"
#include "adapters/openmp/team_member.hpp"
#include "adapters/openmp/unseen_openmp.hpp"
#include "adapters/pthread/held_locks.hpp"
#include "adapters/pthread/threads.hpp"
#include "adapters/pthread/waits.hpp"
#include "support/host_guard.hpp"
#include "support/loaded_object.hpp"
#include "support/pages.hpp"
#include "support/supervisor.hpp"
#include "support/warn.hpp"

#include <dlfcn.h>

/// Of the first thread. The loader defines it.
extern "C" void* stack_end __asm__("__libc_stack_end");

namespace tscope::adapters {

/// Set by the main thread, before there is another.
constinit bool* tracing_flag = nullptr;

namespace {

constinit bool is_settled = false;
constinit bool is_forked = false;
constinit pid_t traced_process = 0;

/// Linked into the program, as by Clang, these stand in front of us. A new thread would run our
/// code before they know of it.
bool is_behind_sanitizer() {
  const bool is_behind =
      std::ranges::any_of(std::array{"__tsan_init", "__msan_init"}, [](const char* name) {
        const void* start = dlsym(RTLD_DEFAULT, name);
        return start != nullptr && *object_at(start).path == '\0';
      });
  dlerror();
  if (is_behind)
    warn(program_invocation_short_name,
         " has ThreadSanitizer or MemorySanitizer linked in, and runs untraced");
  return is_behind;
}

/// A thread that held one does not exist in the child.
void open_locks_in_child() {
  is_forked = true;
  unlock_runtimes_in_child();
  gomp::forget_events_in_child();
}

void start_in_child() {
  const errno_guard keep_errno;
  forget_threads_of_parent();
  forget_locks_of_parent();
  reset_blocks_in_child();
  traced_process = getpid();
  *tracing_flag = false;
  begin_main_thread();
  *tracing_flag = true;
}

[[gnu::constructor]] void on_load() {
  const errno_guard keep_errno;
  find_global_runtime();
  pthread_atfork(nullptr, nullptr, open_locks_in_child);
  if (!start_tracing()) return;
  // After the tracer's own handler, which its constructor has registered by now.
  pthread_atfork(nullptr, nullptr, start_in_child);
  check_openmp_at_start();
}

[[gnu::destructor]] void on_exit_of_process() {
  if (!is_tracing()) return;
  label_this_thread_unless_busy();
  if (is_forked) return;
  check_openmp_at_exit();
  mpi::check_at_exit();
}

} // namespace

bool start_tracing() {
  if (is_settled || gettid() != getpid()) return is_tracing();
  is_settled = true;
  const errno_guard keep_errno;
  if (!is_recorded() || has_passed(end_of_recording()) || has_private_tracer() ||
      is_behind_sanitizer())
    return false;
  char* page = map_pages(page_size());
  if (page == nullptr) return false;
  direct::madvise(page, page_size(), MADV_WIPEONFORK);
  // Only afterwards, since the threads that the tracer makes as it starts may come here through a
  // sanitizer, and not look like its own.
  begin_main_thread();
  traced_process = getpid();
  // The kernel leaves twice this much free below the first stack.
  constexpr std::uintptr_t room_of_first_stack = std::uintptr_t{64} << 20U;
  note_stack(reinterpret_cast<std::uintptr_t>(stack_end) - room_of_first_stack, stack_end);
  tracing_flag = new (page) bool(true);
  return true;
}

bool is_traced_process(int id) {
  return id == traced_process;
}

thread_prologue prologue_for_thread(const void* body) {
  const bool is_worker = team_member::is_forming_team() || is_thread_of_traced_libomp(body);
  return is_worker ? team_member::begin_as_worker : nullptr;
}

void thread_epilogue() {
  leave_open_calls();
  team_member::end_thread();
}

} // namespace tscope::adapters

// Another library may come to have the same addresses.
INTERPOSE(int, dlclose, (void* library)) {
  const int result = next_dlclose.get()(library);
  tscope::adapters::forget_call_sites();
  tscope::adapters::forget_frame_rules();
  tscope::adapters::forget_unloaded_runtimes();
  return result;
}

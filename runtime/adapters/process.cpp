#include "adapters/common/process.hpp"

#include "adapters/common/blocks.hpp"
#include "adapters/common/call_sites.hpp"
#include "adapters/common/next_function.hpp"
#include "adapters/common/other_tracers.hpp"
#include "adapters/gomp/events.hpp"
#include "adapters/mpi/hooks.hpp"
#include "adapters/openmp/jumps.hpp"
#include "adapters/openmp/team_member.hpp"
#include "adapters/openmp/unseen_openmp.hpp"
#include "adapters/pthread/descriptors.hpp"
#include "adapters/pthread/held_locks.hpp"
#include "adapters/pthread/python_waits.hpp"
#include "adapters/pthread/threads.hpp"
#include "adapters/pthread/waits.hpp"
#include "adapters/tbb/calls.hpp"
#include "adapters/tbb/tasks.hpp"
#include "support/host_guard.hpp"
#include "support/loaded_object.hpp"
#include "support/pages.hpp"
#include "support/recorder_link.hpp"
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
constinit bool has_stopped = false;
constinit pid_t traced_process = 0;

/// Linked into the program, as by Clang, these stand in front of us. A new thread would run our
/// code before they know of it.
bool is_behind_sanitizer() {
  const std::optional<elf_object> program = find_object([](const elf_object&) { return true; });
  const bool is_behind = program && (program->find("__tsan_init") != nullptr ||
                                     program->find("__msan_init") != nullptr);
  if (is_behind)
    warn(program_invocation_short_name,
         " has ThreadSanitizer or MemorySanitizer linked in, and is recorded from outside");
  return is_behind;
}

/// A thread that held one does not exist in the child.
void open_locks_in_child() {
  is_forked = true;
  unlock_runtimes_in_child();
  gomp::forget_events_in_child();
  if (tbb::has_library()) tbb::forget_tasks_in_child();
}

void start_in_child() {
  if (has_stopped) return;
  const errno_guard keep_errno;
  forget_threads_of_parent();
  // A signal handler may fork in the middle of a wait.
  current_wait = {};
  forget_locks_of_parent();
  reset_blocks_in_child();
  follow_python_into_child();
  traced_process = getpid();
  *tracing_flag = false;
  begin_main_thread();
  *tracing_flag = TSCOPE_TRACE_IS_OPEN() != 0;
}

[[gnu::constructor]] void on_load() {
  const errno_guard keep_errno;
  find_global_runtime();
  keep_forks_from_binding();
  pthread_atfork(nullptr, nullptr, open_locks_in_child);
  if (!start_tracing()) return;
  // After the tracer's own handler, which its constructor has registered by now.
  pthread_atfork(nullptr, nullptr, start_in_child);
  check_openmp_at_start();
  find_python();
}

void note_exit() {
  if (!is_traced_thread() || !is_traced_process(getpid())) return;
  signal_closing_of_all();
  for_adapters::note_exit();
}

[[gnu::destructor]] void on_exit_of_process() {
  if (!is_tracing()) return;
  if (!is_forked) {
    check_openmp_at_exit();
    mpi::check_at_exit();
  }
  note_exit();
}

} // namespace

bool start_tracing() {
  if (is_settled || gettid() != getpid()) return is_tracing();
  is_settled = true;
  const errno_guard keep_errno;
  if (!is_recorded() || has_private_tracer() || is_behind_sanitizer()) return false;
  begin_main_thread();
  char* page = TSCOPE_TRACE_IS_OPEN() != 0 ? map_pages(page_size()) : nullptr;
  if (page == nullptr) return false;
  direct::madvise(page, page_size(), MADV_WIPEONFORK);
  traced_process = getpid();
  // The kernel leaves twice this much free below the first stack.
  constexpr std::uintptr_t room_of_first_stack = std::uintptr_t{64} << 20U;
  note_stack(reinterpret_cast<std::uintptr_t>(stack_end) - room_of_first_stack, stack_end);
  tracing_flag = new (page) bool(true);
  return true;
}

void stop_tracing() {
  is_settled = true;
  // A child of `vfork` confines only itself.
  if (!is_tracing() || !is_traced_process(getpid())) return;
  has_stopped = true;
  *tracing_flag = false;
  for_adapters::leave_recorder();
}

bool is_traced_process(int id) {
  return id == traced_process;
}

thread_prologue prologue_for_thread(const void* body) {
  if (tbb::is_in_library(body)) return tbb::begin_as_worker;
  const bool is_worker = team_member::is_forming_team() || is_thread_of_traced_libomp(body);
  return is_worker ? team_member::begin_as_worker : nullptr;
}

void thread_epilogue() {
  leave_open_calls();
  tbb::end_thread();
  team_member::end_thread();
}

} // namespace tscope::adapters

// NOLINTNEXTLINE(bugprone-reserved-identifier)
INTERPOSE(void, _exit, (int status)) {
  tscope::adapters::note_exit();
  next__exit.get()(status);
}

// Another library may come to have the same addresses.
INTERPOSE(int, dlclose, (void* library)) {
  const int result = next_dlclose.get()(library);
  tscope::adapters::forget_call_sites();
  tscope::adapters::forget_frame_rules();
  tscope::adapters::forget_unloaded_runtimes();
  tscope::adapters::tbb::forget_unloaded_library();
  return result;
}

#include "process.hpp"

#include "dynamic_info.hpp"
#include "host_guard.hpp"
#include "loaded_object.hpp"
#include "pages.hpp"
#include "runtime_choice.hpp"
#include "supervisor.hpp"
#include "threads.hpp"
#include "warn.hpp"

#include <dlfcn.h>

namespace tscope::adapters {
namespace {

/// Set by the main thread, before there is another. It is in a page that a fork blanks.
constinit bool* tracing = nullptr;
constinit bool is_settled = false;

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

void start_in_child() {
  const errno_guard keep_errno;
  forget_threads_of_parent();
  *tracing = false;
  begin_main_thread();
  *tracing = true;
}

[[gnu::constructor]] void on_load(int /*count*/, char** arguments, char** variables) {
  const errno_guard keep_errno;
  if (!is_recorded()) return;
  settle_openmp_runtime(arguments, variables);
  // After the tracer's own handler, which its constructor has registered by now.
  if (start_tracing()) pthread_atfork(nullptr, nullptr, start_in_child);
}

[[gnu::destructor]] void on_exit_of_process() {
  if (is_tracing()) label_this_thread_unless_busy();
}

} // namespace

bool start_tracing() {
  if (is_settled || gettid() != getpid()) return is_tracing();
  is_settled = true;
  const errno_guard keep_errno;
  if (!is_recorded() || has_other_tracer() || is_behind_sanitizer()) return false;
  char* page = map_pages(page_size());
  if (page == nullptr) return false;
  madvise(page, page_size(), MADV_WIPEONFORK);
  // Only afterwards, since the threads that the tracer makes as it starts may come here through a
  // sanitizer, and not look like its own.
  begin_main_thread();
  tracing = new (page) bool(true);
  return true;
}

bool is_tracing() {
  return tracing != nullptr && *tracing;
}

} // namespace tscope::adapters

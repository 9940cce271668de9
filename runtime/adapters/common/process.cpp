#include "process.hpp"

#include "dynamic_info.hpp"
#include "host_guard.hpp"
#include "pages.hpp"
#include "runtime_choice.hpp"
#include "supervisor.hpp"
#include "threads.hpp"

#include <utility>

namespace tscope::adapters {
namespace {

/// Set by the main thread, before there is another. It is in a page that a fork blanks.
constinit bool* tracing = nullptr;
constinit bool is_settled = false;

void start_in_child() {
  const errno_guard keep_errno;
  forget_threads_of_parent();
  *tracing = true;
  begin_main_thread();
}

[[gnu::constructor]] void on_load(int /*count*/, char** arguments, char** variables) {
  const errno_guard keep_errno;
  if (!is_recorded()) return;
  settle_openmp_runtime(arguments, variables);
  // After the tracer's own handler, which its constructor has registered by now.
  if (start_tracing()) pthread_atfork(nullptr, nullptr, start_in_child);
}

[[gnu::destructor]] void on_exit_of_process() {
  if (is_tracing()) label_this_thread();
}

} // namespace

bool start_tracing() {
  if (is_settled || gettid() != getpid()) return is_tracing();
  is_settled = true;
  const errno_guard keep_errno;
  if (!is_recorded() || has_other_tracer()) return false;
  char* page = map_pages(page_size());
  if (page == nullptr) return false;
  madvise(page, page_size(), MADV_WIPEONFORK);
  tracing = new (page) bool(true);
  begin_main_thread();
  return true;
}

bool is_tracing() {
  return tracing != nullptr && *tracing;
}

} // namespace tscope::adapters

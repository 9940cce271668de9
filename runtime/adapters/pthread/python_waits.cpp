#include "adapters/pthread/python_waits.hpp"

#include "adapters/common/address_cache.hpp"
#include "adapters/common/call_chain.hpp"
#include "adapters/common/dynamic_info.hpp"
#include "format/hash.hpp"
#include "languages/python/frames.hpp"
#include "support/host_guard.hpp"
#include "support/loaded_object.hpp"
#include "support/recorder_link.hpp"

#include <algorithm>

#include <sys/prctl.h>

namespace tscope::adapters {
namespace {

namespace cpython = languages::cpython;

using state_query = void*();

// These are set before there is a second thread.
constinit loaded_object python_code{.path = nullptr};
constinit std::optional<cpython::interpreter> python_frames;
constinit state_query* state_of_this_thread = nullptr;

/// 0 for a line of a library.
constinit address_cache script_sites;

[[gnu::noinline]] tscope_site site_of_frame(const cpython::interpreter& frames,
                                            const cpython::running_frame& frame) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto* const key = reinterpret_cast<const void*>(mixed(frame.instruction, frame.texts));
  if (const auto known = script_sites.find(key)) return *known;
  cpython::frame_text text;
  const tscope_site site = frames.describe(frame, text) && !cpython::is_of_library(text.file.view())
                               ? TSCOPE_SITE(nullptr, text.file.c_str(),
                                             static_cast<int>(text.line), text.function.c_str())
                               : 0;
  script_sites.remember(key, site);
  return site;
}

/// Whether the code is in an extension module that came with Python or a package.
bool is_in_module(const void* code) {
  const char* const path = object_at(code).path;
  return path != nullptr && cpython::is_of_library(path);
}

} // namespace

void find_python() {
  const void* runtime = nullptr;
  const std::optional<elf_object> found = find_object(
      [&](const elf_object& each) { return (runtime = each.find("_PyRuntime")) != nullptr; });
  if (!found) return;
  python_code = object_at(runtime);
  state_of_this_thread = reinterpret_cast<state_query*>(
      const_cast<void*>(found->find("PyGILState_GetThisThreadState")));
  python_frames = cpython::interpreter::at(getpid(), reinterpret_cast<std::uintptr_t>(runtime));
  follow_python_into_child();
}

void follow_python_into_child() {
  if (!python_frames) return;
  python_frames->move_to(getpid());
  // Under Yama, only an ancestor could otherwise read its frames.
  prctl(PR_SET_PTRACER, recorder_of_job().process);
}

tscope_site site_in_python(tscope_stop_reason& reason, const void* caller) {
  if (python_code.path == nullptr) [[likely]]
    return 0;
  const bool is_interpreter = python_code.has(caller);
  if (!is_interpreter && !is_in_module(caller)) return 0;
  // The interpreter has no other use for conditions.
  if (is_interpreter && reason == TSCOPE_STOP_CONDITION) {
    if (const auto known = script_sites.find(cpython::name_of_gil)) return *known;
    const tscope_site site = TSCOPE_SITE(cpython::name_of_gil, nullptr, 0, nullptr);
    script_sites.remember(cpython::name_of_gil, site);
    return site;
  }
  if (reason == TSCOPE_STOP_LOCK || !python_frames || state_of_this_thread == nullptr) return 0;
  const errno_guard keep_errno;
  std::uint64_t next =
      python_frames->innermost_frame_of(reinterpret_cast<std::uintptr_t>(state_of_this_thread()));
  constexpr int deepest = 24;
  for (int depth = 0; depth < deepest; ++depth) {
    const std::optional<cpython::running_frame> frame = python_frames->frame_from(next);
    if (!frame) break;
    next = frame->caller;
    const tscope_site site = site_of_frame(*python_frames, *frame);
    if (site == 0) continue;
    // Conditions, events and joins have frames in threading.py, and a simple queue has a module.
    if (depth == 0 && reason == TSCOPE_STOP_SEMAPHORE &&
        std::ranges::all_of(chain_from(caller, 4).all(),
                            [](const void* each) { return python_code.has(each); }))
      reason = TSCOPE_STOP_OTHER_LOCK;
    return site;
  }
  return 0;
}

} // namespace tscope::adapters

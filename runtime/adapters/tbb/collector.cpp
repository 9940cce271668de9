// oneTBB tells a collector for Intel's ITT where each task begins and ends. It asks the environment
// for that library's name, and we answer for it alone, so nothing else in the job sees a change.
#include "adapters/common/log_gap.hpp"
#include "adapters/common/next_function.hpp"
#include "adapters/common/process.hpp"
#include "adapters/tbb/calls.hpp"
#include "adapters/tbb/tasks.hpp"
#include "support/host_guard.hpp"
#include "support/loaded_object.hpp"

#include <cstring>

#include <dlfcn.h>
#include <pthread.h>

namespace tscope::adapters::tbb {
namespace {

constexpr const char* collector_variable = "INTEL_LIBITTNOTIFY64";

constinit log_gap unseen_gap("the tasks of a oneTBB that is static, old or a second copy, so a "
                             "thread that looks for work counts as working");

struct itt_function {
  const char* name;
  void** pointer;
  void* initialiser;
  void* otherwise;
  unsigned group;
};

/// The start of ITT's `__itt_global`.
struct itt_client {
  std::array<long, 7> versions_and_flags;
  pthread_mutex_t mutex;
  void* collector;
  void* error_handler;
  const char** path;
  itt_function* functions;
};

using itt_start = void(itt_client*, unsigned);
using itt_call = void(void*);

/// Those of the user's own collector, or null.
constinit itt_call* other_enter = nullptr;
constinit itt_call* other_acquired = nullptr;
constinit itt_call* other_leave = nullptr;

/// Other things are acquired too, but a task is right after it is entered.
[[gnu::tls_model("initial-exec")]] constinit thread_local bool has_entered = false;

void on_enter(void* caller) {
  if (other_enter != nullptr) other_enter(caller);
  has_entered = true;
}

void on_acquired(void* object) {
  if (other_acquired != nullptr) other_acquired(object);
  if (std::exchange(has_entered, false)) begin_task(object);
}

void on_leave(void* caller) {
  end_task();
  if (other_leave != nullptr) other_leave(caller);
}

/// As ITT itself would. An older collector only exports the functions.
void start_users_collector(itt_client& client, unsigned groups) {
  const char* const path = secure_getenv(collector_variable);
  void* const library = path != nullptr && *path != '\0' ? dlopen(path, RTLD_LAZY) : nullptr;
  if (library == nullptr) return;
  client.collector = library;
  if (void* const start = dlsym(library, "__itt_api_init")) {
    reinterpret_cast<itt_start*>(start)(&client, groups);
    return;
  }
  for (const itt_function* each = client.functions; each->name != nullptr; ++each)
    if (void* const found = (each->group & groups) != 0 ? dlsym(library, each->name) : nullptr)
      *each->pointer = found;
}

void stand_in(const itt_client& client, const char* name, itt_call* ours, itt_call*& other) {
  for (const itt_function* each = client.functions; each->name != nullptr; ++each)
    if (std::strcmp(each->name, name) == 0)
      other =
          reinterpret_cast<itt_call*>(std::exchange(*each->pointer, reinterpret_cast<void*>(ours)));
}

/// Any TBB asks for this as it starts, and so does its allocator.
[[gnu::noinline]] void note_start_of_tbb(const void* caller) {
  const std::optional<elf_object> asker = object_with(caller);
  if (asker && !asker->soname().starts_with("libtbb")) unseen_gap.report();
}

/// Null unless we are to be the caller's collector.
[[gnu::noinline]] const char* collector_for(const void* caller) {
  const errno_guard keep_errno;
  const std::optional<elf_object> asker = start_tracing() ? object_with(caller) : std::nullopt;
  const std::string_view name = asker ? asker->soname() : "";
  if (!asker || !name.starts_with("libtbb") || name.starts_with("libtbbmalloc")) return nullptr;
  if (take_calls_of(*asker)) return object_at(&unseen_gap).path;
  unseen_gap.report();
  return nullptr;
}

} // namespace
} // namespace tscope::adapters::tbb

using namespace tscope::adapters::tbb;

extern "C" [[gnu::visibility("default")]] itt_start start_collector __asm__("__itt_api_init");

void start_collector(itt_client* client, unsigned groups) {
  for (const itt_function* each = client->functions; each->name != nullptr; ++each)
    *each->pointer = each->otherwise;
  start_users_collector(*client, groups);
  stand_in(*client, "__itt_stack_callee_enter", on_enter, other_enter);
  stand_in(*client, "__itt_sync_acquired", on_acquired, other_acquired);
  stand_in(*client, "__itt_stack_callee_leave", on_leave, other_leave);
}

INTERPOSE(char*, getenv, (const char* name)) {
  if (name[0] == 'T' && std::strcmp(name, "TBB_VERSION") == 0) note_start_of_tbb(CALLER);
  if (name[0] == 'I' && std::strcmp(name, collector_variable) == 0)
    if (const char* ours = collector_for(CALLER)) return const_cast<char*>(ours);
  return next_getenv.get()(name);
}

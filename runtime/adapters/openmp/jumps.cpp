#include "adapters/openmp/jumps.hpp"

#include "support/futex_lock.hpp"
#include "support/host_guard.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include <pthread.h>

namespace tscope::adapters {
namespace {

using word = unsigned long;
/// No function that may be a jump has more arguments.
using any_hook = word (*)(word, word, word);

/// The others pass a function of the caller's, or give a result that it needs.
bool may_be_jump(std::string_view name) {
  const auto has = [name](std::string_view part) {
    return name.find(part) != std::string_view::npos;
  };
  return name.starts_with("omp_") ||
         (name.starts_with("GOMP_") &&
          (has("_end") || has("barrier") || has("taskwait") || has("unregister")));
}

/// One library's calls of one function.
struct route {
  any_hook hook = nullptr;
  /// Some address in it. Its runtime is chosen only when it calls, as the loader would.
  const void* library = nullptr;
};

/// These change only under the lock.
constinit futex_lock routes_lock;
constinit std::array<route, 512> routes;
/// How many objects had ever been loaded at the last look.
constinit std::atomic<unsigned long long> objects_seen{0};
/// Some of the libraries that the last look found new. Null after the last.
constinit std::array<std::atomic<const void*>, 16> newest_libraries{};

struct routed_call {
  const void* caller = nullptr;
  const void* library = nullptr;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local routed_call latest_call;

// The hook must get the program's own return address, however we are built.
#ifdef __clang__
#define JUMPING
#define JUMP [[clang::musttail]] return
#else
#define JUMPING [[gnu::optimize("O2")]]
#define JUMP return
#endif

template <std::size_t Index> JUMPING word enter(word a, word b, word c) {
  constexpr const route* its = routes.data() + Index;
  latest_call = {CALLER, its->library};
  JUMP its->hook(a, b, c);
}

constexpr auto route_entries = []<std::size_t... Index>(std::index_sequence<Index...>) {
  return std::array<decltype(&enter<0>), sizeof...(Index)>{&enter<Index>...};
}(std::make_index_sequence<routes.size()>());

/// Null if there is none left.
const void* entry_for(route wanted) {
  auto* const found = std::ranges::find_if(routes, [&](const route& each) {
    return each.hook == nullptr || (each.hook == wanted.hook && each.library == wanted.library);
  });
  if (found == routes.end()) return nullptr;
  if (found->hook == nullptr) *found = wanted;
  return reinterpret_cast<const void*>(
      route_entries[static_cast<std::size_t>(found - routes.begin())]);
}

/// False if it has no such import.
bool bind_jumps_of(const elf_object& library, const elf_object& hooks) {
  bool has_any = false;
  library.find_import([&](const imported_symbol& each) {
    const void* hook = may_be_jump(each.name) ? hooks.find(each.name, each.version) : nullptr;
    const bool is_unbound = each.may_be_lazy && library.has(each.bound_to);
    if (hook == nullptr || (each.bound_to != hook && !is_unbound)) return false;
    has_any = true;
    if (const void* entry =
            entry_for({reinterpret_cast<any_hook>(const_cast<void*>(hook)), library.inside()}))
      library.rebind(each, entry);
    return false;
  });
  return has_any;
}

unsigned long long objects_ever_loaded() {
  unsigned long long count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* first, std::size_t /*size*/, void* result) {
        *static_cast<unsigned long long*>(result) = first->dlpi_adds;
        return 1;
      },
      &count);
  return count;
}

} // namespace

void bind_jumps() {
  unsigned long long seen = objects_ever_loaded();
  if (seen == objects_seen) return;
  const errno_guard keep_errno;
  const std::optional<elf_object> hooks = object_with(&routes);
  const std::lock_guard lock(routes_lock);
  std::size_t found = 0;
  find_object([&](const elf_object& each) {
    // Another thread is still loading it.
    if (!each.is_relocated())
      seen = 0;
    else if (hooks && bind_jumps_of(each, *hooks) && found + 1 < newest_libraries.size())
      newest_libraries[found++] = each.inside();
    return false;
  });
  if (found != 0) newest_libraries[found] = nullptr;
  objects_seen = seen;
}

void keep_forks_from_binding() {
  const auto unlock = [] { routes_lock.unlock(); };
  pthread_atfork([] { routes_lock.lock(); }, unlock, unlock);
}

openmp_runtime& find_runtime_of_jump(const void* caller) {
  if (latest_call.caller == caller && latest_call.library != nullptr)
    return runtime_of(std::exchange(latest_call.library, nullptr));
  // The call came by an import that we had not bound, so from one of the newest libraries.
  bind_jumps();
  const loaded_object returns_to = object_at(caller);
  const void* newest = nullptr;
  for (const void* each : newest_libraries) {
    if (each == nullptr) break;
    if (returns_to.has(each)) return runtime_of(caller);
    if (newest == nullptr && runtime_bound_to(each) != nullptr) newest = each;
  }
  return runtime_of(newest != nullptr ? newest : caller);
}

} // namespace tscope::adapters

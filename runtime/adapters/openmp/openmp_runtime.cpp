#include "adapters/openmp/openmp_runtime.hpp"

#include "adapters/common/address_cache.hpp"
#include "adapters/openmp/jumps.hpp"
#include "adapters/openmp/team_member.hpp"
#include "support/futex_lock.hpp"
#include "support/warn.hpp"
#include "text/file_name.hpp"

#include <mutex>

namespace tscope::adapters {

constinit std::atomic<openmp_runtime*> global_runtime{nullptr};

namespace {

/// Every runtime has it, and we do not.
constexpr const char* telltale = "omp_get_num_procs";
constexpr const char* telltale_version = "OMP_1.0";

/// Entry 0 stands for none, as when a library of stubs serves the calls. The others are filled and
/// emptied under the lock, which is never held while we wait for one of the loader's.
constinit std::array<openmp_runtime, max_runtimes> runtimes;
constinit futex_lock runtimes_lock;

/// The index of the runtime for each address that has called.
constinit address_cache known_callers;
constinit std::atomic<openmp_runtime*> first_runtime{nullptr};
constinit std::atomic<bool> has_libgomp{false};
constinit std::atomic<std::size_t> symbols_numbered{0};

const void* telltale_in(const elf_object& object) {
  return object.find(telltale, telltale_version);
}

bool is_runtime(const elf_object& object) {
  return telltale_in(object) != nullptr;
}

bool has_cancellation(const elf_object& library) {
  const void* ask = library.find("omp_get_cancellation");
  return ask != nullptr && reinterpret_cast<int (*)()>(const_cast<void*>(ask))() != 0;
}

openmp_runtime* record_of(const std::optional<elf_object>& library) {
  if (!library || !is_runtime(*library)) return nullptr;
  const loaded_object place = object_at(telltale_in(*library));
  const std::lock_guard lock(runtimes_lock);
  const auto entries = std::span(runtimes).subspan(1);
  const auto starting_at = [entries](std::uintptr_t start) {
    return std::ranges::find(entries, start, [](const auto& each) { return each.library.start; });
  };
  if (const auto known = starting_at(place.start); known != entries.end()) return &*known;
  const auto fresh = starting_at(0);
  if (fresh == entries.end()) return nullptr;
  fresh->library = place;
  fresh->symbols = library;
  fresh->index = static_cast<std::size_t>(&*fresh - runtimes.data());
  fresh->is_libgomp = library->find("__kmpc_fork_call") == nullptr;
  if (fresh->is_libgomp) has_libgomp = true;
  fresh->has_our_tool = false;
  fresh->drops_tasks = fresh->is_libgomp && has_cancellation(*library);
  return &*fresh;
}

openmp_runtime* runtime_in_global_scope() {
  const void* found = dlvsym(RTLD_NEXT, telltale, telltale_version);
  if (found != nullptr) return runtime_containing(found);
  // A failure of ours is not for the host to find.
  dlerror();
  return nullptr;
}

bool is_openmp_import(const imported_symbol& each) {
  return !each.library.empty() &&
         (each.name.starts_with("GOMP_") || each.name.starts_with("omp_") ||
          each.name.starts_with("__kmpc_"));
}

openmp_runtime* runtime_of_innermost() {
  team_member* self = team_member::of_this_thread();
  if (self == nullptr) return nullptr;
  const task& current = self->current();
  // An implicit task that has ended may have outlived its region.
  return current.innermost() != nullptr && !current.has_ended() ? current.innermost()->runtime
                                                                : nullptr;
}

openmp_runtime* find_binding(const elf_object& caller) {
  if (is_runtime(caller)) return record_of(caller);
  const std::optional<imported_symbol> linked = caller.find_import(is_openmp_import);
  const std::optional<elf_object> first = find_object(is_runtime);
  if (!linked || !first) return nullptr;
  const bool is_only_one = !find_object(
      [&](const elf_object& each) { return is_runtime(each) && !each.has(telltale_in(*first)); });
  if (is_only_one) return record_of(first);

  // The surest sign is where the loader has bound a function that we do not stand in front of.
  if (const auto bound = caller.find_import([](const imported_symbol& each) {
        return is_openmp_import(each) && runtime_containing(each.bound_to) != nullptr;
      }))
    return runtime_containing(bound->bound_to);
  // It looks in the global scope first. Asking that takes its lock, which a region's first thread
  // holds if this is a library's constructor.
  if (openmp_runtime* global =
          runtime_of_innermost() == nullptr ? runtime_in_global_scope() : nullptr)
    return global;
  // A link named libgomp.so.1 may lead to libomp, so the file's name counts too.
  const auto named = find_object([&](const elf_object& each) {
    return is_runtime(each) &&
           (each.soname() == linked->library || file_name_of(each.path()) == linked->library);
  });
  return record_of(named ? named : first);
}

/// A definition that hides the runtime's own, in another tool's library or one of stubs.
const void* definition_in_front_of(const openmp_runtime& runtime, const char* name,
                                   const char* version) {
  for (const auto& each : start_up_objects()) {
    if (!each || runtime.library.has(telltale_in(*each))) break;
    if (const void* found = is_runtime(*each) ? nullptr : each->find(name, version)) return found;
  }
  return nullptr;
}

} // namespace

void find_global_runtime() {
  if (find_object(is_runtime)) global_runtime = runtime_in_global_scope();
}

void unlock_runtimes_in_child() {
  new (&runtimes_lock) futex_lock;
}

bool has_seen_libgomp() {
  return has_libgomp;
}

void forget_unloaded_runtimes() {
  known_callers.clear();
  for (openmp_runtime& each : runtimes) {
    for (auto& address :
         std::span(each.addresses).first(std::min(symbols_numbered + 1, max_symbols)))
      if (address != nullptr) address = nullptr;
    std::unique_lock lock(runtimes_lock);
    const loaded_object was = each.library;
    lock.unlock();
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    if (was.start == 0 || object_at(reinterpret_cast<const void*>(was.start)).end == was.end)
      continue;
    if (global_runtime == &each) global_runtime = nullptr;
    first_runtime = nullptr;
    lock.lock();
    each.library = {};
  }
}

openmp_runtime* runtime_containing(const void* code) {
  return record_of(object_with(code));
}

openmp_runtime* runtime_bound_to(const void* code) {
  std::optional<std::uint32_t> index = known_callers.find(code);
  if (!index) {
    const errno_guard keep_errno;
    const std::optional<elf_object> caller = object_with(code);
    const openmp_runtime* found = caller ? find_binding(*caller) : nullptr;
    bind_jumps();
    index = found != nullptr ? found->index : 0;
    known_callers.remember(code, *index);
  }
  return *index != 0 ? &runtimes[*index] : nullptr;
}

openmp_runtime& likeliest_runtime() {
  if (openmp_runtime* innermost = runtime_of_innermost()) return *innermost;
  if (first_runtime == nullptr) first_runtime = record_of(find_object(is_runtime));
  openmp_runtime* first = first_runtime;
  return first != nullptr ? *first : runtimes[0];
}

void* runtime_symbol::look_up(const openmp_runtime& runtime) {
  // Not through the loader, whose lock may be held for good in a forked child.
  const void* found =
      caller_ == caller::program ? definition_in_front_of(runtime, name_, version_) : nullptr;
  if (found == nullptr && runtime.symbols) found = runtime.symbols->find(name_, version_);
  // The loader would go on to a runtime that is newer, or of the other kind.
  if (found == nullptr) found = next_definition(name_, version_);
  if (found == nullptr) {
    warn("symbol lookup error: undefined symbol: ", name_, ", version ", version_);
    _exit(127);
  }
  std::size_t number = number_;
  if (number == 0) {
    const std::size_t fresh = ++symbols_numbered;
    if (fresh < max_symbols && number_.compare_exchange_strong(number, fresh)) number = fresh;
  }
  if (number != 0)
    runtime.addresses[number].store(const_cast<void*>(found), std::memory_order_relaxed);
  return const_cast<void*>(found);
}

} // namespace tscope::adapters

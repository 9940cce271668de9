#include "adapters/tbb/calls.hpp"

#include "adapters/common/call_sites.hpp"
#include "adapters/common/log_gap.hpp"
#include "adapters/common/next_function.hpp"
#include "adapters/pthread/threads.hpp"
#include "adapters/tbb/task_types.hpp"
#include "adapters/tbb/tasks.hpp"
#include "support/adapter_calls.hpp"
#include "support/loaded_object.hpp"

#include <bit>

#include <unwind.h>

namespace tscope::adapters::tbb {
namespace {

constinit log_gap order_gap("the order that oneTBB's serial filters and nodes impose where no task "
                            "had to wait for it, so the span is a lower bound");
constinit log_gap suspension_gap(
    "oneTBB's tasks after the first task::suspend, so a thread that spins counts as working");

constinit std::atomic<std::uintptr_t> library_start{0};
constinit std::atomic<std::uintptr_t> library_end{0};

/// The library's own definition of what this hook stands for.
template <auto Hook> constinit const void* definition = nullptr;

template <auto Hook> auto real() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<decltype(Hook)>(reinterpret_cast<std::uintptr_t>(definition<Hook>));
}

using concurrency_query = int(const void*);
constinit concurrency_query* max_concurrency = nullptr;

/// The binary magnitude of what was last logged for each site.
constinit address_cache logged_pieces;

/// An event for each loop would keep short ones from being folded.
void note_range(const void* root, tscope_site site) {
  const std::uint32_t pieces = pieces_of_a_chunk(root, max_concurrency);
  const auto magnitude = static_cast<std::uint32_t>(std::bit_width(pieces));
  const auto* const key = reinterpret_cast<const void*>(std::uintptr_t{site}); // NOLINT(*-to-ptr)
  if (site == 0 || logged_pieces.find(key).value_or(1) == magnitude) return;
  logged_pieces.remember(key, magnitude);
  for_adapters::note_divisible(site, pieces);
}

/// Only pipelines and flow graphs come here.
void note_ordered_tasks() {
  expect_bypasses();
  order_gap.report();
}

void spawn(void* task, void* context) {
  note_spawn(task, context, CALLER);
  real<spawn>()(task, context);
}

void spawn_in_slot(void* task, void* context, unsigned short slot) {
  note_spawn(task, context, CALLER);
  real<spawn_in_slot>()(task, context, slot);
}

void submit(void* task, void* context, void* arena, std::uintptr_t is_critical) {
  note_ordered_tasks();
  note_spawn(task, context, CALLER);
  real<submit>()(task, context, arena, is_critical);
}

void enqueue(void* task, void* arena) {
  note_spawn(task, nullptr, CALLER);
  real<enqueue>()(task, arena);
}

void enqueue_in_group(void* task, void* context, void* arena) {
  note_spawn(task, context, CALLER);
  real<enqueue_in_group>()(task, context, arena);
}

// A wait throws what one of its tasks threw. See END_WAIT_ON_UNWINDING.
#define END_JOIN_ON_UNWINDING __asm__(".cfi_personality 0x1b, tscope_end_join_on_unwinding")

void execute_and_wait(void* root, void* context, void* count, void* context_of_wait) {
  END_JOIN_ON_UNWINDING;
  if (is_traced_thread() && is_in_library(CALLER)) {
    note_ordered_tasks();
    begin_wait_of_group(root, context, site_of(chain_from(CALLER)));
  } else if (is_traced_thread() && is_run_and_awaited(root)) {
    begin_wait_of_group(root, context, site_of_template(CALLER));
  } else if (is_traced_thread()) {
    const tscope_site site = site_of_template(CALLER);
    note_range(root, site);
    begin_wait(root, context, site);
  }
  real<execute_and_wait>()(root, context, count, context_of_wait);
  end_wait();
}

void wait(void* count, void* context) {
  END_JOIN_ON_UNWINDING;
  if (is_traced_thread()) begin_wait(nullptr, context, site_of(chain_from(CALLER, 4)));
  real<wait>()(count, context);
  end_wait();
}

/// A partitioner asks this after each chunk.
bool is_cancelled(void* context) {
  end_chunk(context);
  return real<is_cancelled>()(context);
}

/// From here on, stacks move between threads.
void suspend(void* callback, void* argument) {
  suspension_gap.report();
  give_up_tasks();
  real<suspend>()(callback, argument);
}

struct hook {
  const char* name;
  const void* ours;
  const void** theirs;
};

template <auto Hook> hook hook_for(const char* name) {
  return {name, reinterpret_cast<const void*>(Hook), &definition<Hook>};
}

std::array<hook, 9> all_hooks() {
  // clang-format off
  return {
      hook_for<spawn>("_ZN3tbb6detail2r15spawnERNS0_2d14taskERNS2_18task_group_contextE"),
      hook_for<spawn_in_slot>("_ZN3tbb6detail2r15spawnERNS0_2d14taskERNS2_18task_group_contextEt"),
      hook_for<submit>("_ZN3tbb6detail2r16submitERNS0_2d14taskERNS2_18task_group_contextEPNS1_5arenaEm"),
      hook_for<enqueue>("_ZN3tbb6detail2r17enqueueERNS0_2d14taskEPNS2_15task_arena_baseE"),
      hook_for<enqueue_in_group>("_ZN3tbb6detail2r17enqueueERNS0_2d14taskERNS2_18task_group_contextEPNS2_15task_arena_baseE"),
      hook_for<execute_and_wait>("_ZN3tbb6detail2r116execute_and_waitERNS0_2d14taskERNS2_18task_group_contextERNS2_12wait_contextES6_"),
      hook_for<wait>("_ZN3tbb6detail2r14waitERNS0_2d112wait_contextERNS2_18task_group_contextE"),
      hook_for<is_cancelled>("_ZN3tbb6detail2r128is_group_execution_cancelledERNS0_2d118task_group_contextE"),
      hook_for<suspend>("_ZN3tbb6detail2r17suspendEPFvPvPNS1_18suspend_point_typeEES2_")};
  // clang-format on
}

constexpr const char* max_concurrency_name =
    "_ZN3tbb6detail2r115max_concurrencyEPKNS0_2d115task_arena_baseE";

} // namespace

bool take_calls_of(const elf_object& library) {
  if (library.find(max_concurrency_name) == nullptr) return false;
  const loaded_object place = object_at(library.inside());
  if (std::uintptr_t vacant = 0; !library_start.compare_exchange_strong(vacant, place.start))
    return false;
  library_end = place.end;
  max_concurrency =
      reinterpret_cast<concurrency_query*>(const_cast<void*>(library.find(max_concurrency_name)));
  const auto hooks = all_hooks();
  for (const hook& each : hooks) {
    *each.theirs = library.find(each.name);
    if (*each.theirs != nullptr) library.redirect(*each.theirs, each.ours);
  }
  // What was bound before.
  find_object([&](const elf_object& user) {
    if (!user.is_relocated()) return false;
    user.find_import([&](const imported_symbol& import) {
      for (const hook& each : hooks)
        if (import.bound_to != nullptr && import.bound_to == *each.theirs)
          user.rebind(import, each.ours);
      return false;
    });
    return false;
  });
  return true;
}

bool has_library() {
  return library_start != 0;
}

bool is_in_library(const void* code) {
  const auto address = reinterpret_cast<std::uintptr_t>(code);
  return address >= library_start.load(std::memory_order_relaxed) &&
         address < library_end.load(std::memory_order_relaxed);
}

void forget_unloaded_library() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto* const start = reinterpret_cast<const void*>(library_start.load());
  if (start != nullptr && object_at(start).start == 0) library_start = library_end = 0;
}

} // namespace tscope::adapters::tbb

extern "C" _Unwind_Reason_Code tscope_end_join_on_unwinding(int version, _Unwind_Action actions);

[[gnu::used]] _Unwind_Reason_Code tscope_end_join_on_unwinding(int /*version*/,
                                                               _Unwind_Action actions) {
  if ((actions & _UA_CLEANUP_PHASE) != 0) tscope::adapters::tbb::end_wait();
  return _URC_CONTINUE_UNWIND;
}

// Target regions. With no device, one is a task that runs on the host.
#include "adapters/gomp/depend_list.hpp"
#include "adapters/gomp/task_data.hpp"
#include "adapters/openmp/gaps.hpp"

#include <optional>

#include <alloca.h>

namespace tscope::adapters::gomp {
namespace {

constexpr unsigned target_has_nowait = 1;
constexpr int host_fallback = -2;

constinit log_gap device_gap("what OpenMP's target regions do on a device");

/// The task and the function go in front of the region's variables, as two more of them.
constexpr std::size_t own_variables = 2;

void run_target_task(void* argument) {
  void** addresses = static_cast<void**>(argument);
  const auto outlined = reinterpret_cast<outlined_function>(addresses[1]);
  run_as_task(*static_cast<task*>(addresses[0]),
              [=] { run_outlined(outlined, addresses + own_variables); });
}

/// Ours are zeros, which as a size and a kind mean nothing to copy.
template <class Entry>
Entry* with_own_variables(void* room, const Entry* given, std::size_t count) {
  auto* entries = static_cast<Entry*>(room);
  std::copy_n(given, count, std::fill_n(entries, own_variables, Entry{}));
  return entries;
}

/// libgomp finds a device's code by the function's address, so there it must get the program's own.
bool runs_on_host(const openmp_runtime& runtime, int device) {
  static constinit runtime_query<int()> devices("omp_get_num_devices", "OMP_4.0");
  return device == host_fallback || devices.in(runtime)() == 0;
}

/// For a construct that has no task in the log.
void await_dependences(std::optional<task_wait>& wait, team_member* self, const void* caller,
                       unsigned flags, void** depend) {
  if (self == nullptr || depend == nullptr) return;
  if ((flags & target_has_nowait) != 0) {
    dependence_gap.report();
    return;
  }
  for_each_dependence(depend, [self](dependence each) { self->current().await(each); });
  wait.emplace(*self, TSCOPE_STOP_JOIN, site_of(caller, self->current()));
}

} // namespace
} // namespace tscope::adapters::gomp

using namespace tscope::adapters;
using namespace tscope::adapters::gomp;

INTERPOSE_OPENMP(GOMP_target_ext, "GOMP_4.5", void,
                 (int device, outlined_function outlined, std::size_t count, void** addresses,
                  std::size_t* sizes, unsigned short* kinds, unsigned flags, void** depend,
                  void** arguments)) {
  openmp_runtime& runtime = runtime_of(outlined, CALLER);
  team_member* self = tracer_of_call(runtime, CALLER);
  std::optional<task_wait> wait;
  task* fresh = nullptr;
  if (self != nullptr && runs_on_host(runtime, device)) {
    const bool is_undeferred = (flags & target_has_nowait) == 0 || self->current().is_final();
    fresh = new task(self->current(), runtime, site_of(outlined), {.is_undeferred = is_undeferred});
  } else if (self != nullptr) {
    device_gap.report();
    await_dependences(wait, self, CALLER, flags, depend);
    if (!wait) wait.emplace(*self, TSCOPE_STOP_FOREIGN_CALL, site_of(outlined));
  }

  if (fresh != nullptr) {
    if (depend != nullptr)
      for_each_dependence(depend, [&](dependence each) { fresh->depend(self->current(), each); });
    if (fresh->has_predecessors()) wait.emplace(*self, TSCOPE_STOP_JOIN, site_of(outlined));
    const std::size_t all = count + own_variables;
    void* const address_room = alloca(all * sizeof *addresses);
    void* const size_room = alloca(all * sizeof *sizes);
    void* const kind_room = alloca(all * sizeof *kinds);
    addresses = with_own_variables(address_room, addresses, count);
    sizes = with_own_variables(size_room, sizes, count);
    kinds = with_own_variables(kind_room, kinds, count);
    addresses[0] = fresh;
    addresses[1] = reinterpret_cast<void*>(outlined);
    outlined = run_target_task;
    count = all;
  }
  next_GOMP_target_ext.in(runtime)(device, outlined, count, addresses, sizes, kinds, flags, depend,
                                   arguments);
}

#define INTERPOSE_TRANSFER(name)                                                                   \
  INTERPOSE_OPENMP(name, "GOMP_4.5", void,                                                         \
                   (word a, word b, word c, word d, word e, unsigned flags, void** depend)) {      \
    const openmp_runtime& runtime = runtime_of(CALLER);                                            \
    std::optional<task_wait> wait;                                                                 \
    await_dependences(wait, tracer_of_call(runtime, CALLER), CALLER, flags, depend);               \
    next_##name.in(runtime)(a, b, c, d, e, flags, depend);                                         \
  }

INTERPOSE_TRANSFER(GOMP_target_update_ext)
INTERPOSE_TRANSFER(GOMP_target_enter_exit_data)

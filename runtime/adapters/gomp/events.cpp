#include "adapters/gomp/events.hpp"

#include "adapters/gomp/calls.hpp"

#include <mutex>

namespace tscope::adapters::gomp {
namespace {

struct awaited_event : in_block<awaited_event>, boost::intrusive::set_base_hook<> {
  awaited_event(word its_handle, task& its_task, openmp_runtime* its_runtime)
      : handle(its_handle), detached(&its_task), runtime(its_runtime) {
    detached->hold();
  }
  awaited_event(const awaited_event&) = delete;
  awaited_event& operator=(const awaited_event&) = delete;
  ~awaited_event() { detached->let_go(); }

  word handle;
  task* detached;
  openmp_runtime* runtime;
};

struct handle_of {
  using type = word;
  word operator()(const awaited_event& each) const { return each.handle; }
};

using event_set = boost::intrusive::set<awaited_event, boost::intrusive::key_of_value<handle_of>>;

constinit futex_lock events_lock;
constinit event_set* events = nullptr;

/// Under the lock. Never destroyed, since threads outlive static destructors.
event_set& awaited_events() {
  alignas(event_set) static constinit std::array<std::byte, sizeof(event_set)> room{};
  if (events == nullptr) events = new (room.data()) event_set;
  return *events;
}

/// Under the lock.
std::unique_ptr<awaited_event> take_event(word handle) {
  const auto found = awaited_events().find(handle);
  if (found == awaited_events().end()) return nullptr;
  awaited_event& taken = *found;
  awaited_events().erase(found);
  return std::unique_ptr<awaited_event>(&taken);
}

void fulfil(runtime_function<void(word)>& next, const void* caller, word handle) {
  std::unique_lock lock(events_lock);
  std::unique_ptr<awaited_event> event = take_event(handle);
  lock.unlock();
  const openmp_runtime& runtime = event ? *event->runtime : runtime_of(caller);
  if (event && is_traced_thread()) event->detached->fulfil();
  event.reset();
  next.in(runtime)(handle);
}

} // namespace

void forget_events_in_child() {
  new (&events_lock) futex_lock;
  events = nullptr;
}

void note_event(task& detached, openmp_runtime& runtime, word event) {
  const std::lock_guard lock(events_lock);
  if (detached.is_registered) return;
  detached.is_registered = true;
  // That of a cancelled task may still be here under the same handle.
  take_event(event);
  if (auto* fresh = new awaited_event(event, detached, &runtime)) awaited_events().insert(*fresh);
}

} // namespace tscope::adapters::gomp

using namespace tscope::adapters::gomp;

INTERPOSE_OPENMP(omp_fulfill_event, "OMP_5.0.1", void, (word event)) {
  fulfil(next_omp_fulfill_event, CALLER, event);
}

INTERPOSE_OPENMP(omp_fulfill_event_, "OMP_5.0.1", void, (word event)) {
  fulfil(next_omp_fulfill_event_, CALLER, event);
}

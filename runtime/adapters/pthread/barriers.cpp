// What each thread does after a barrier follows from what all did before it.
#include "adapters/pthread/channels.hpp"
#include "adapters/pthread/threads.hpp"
#include "format/hash.hpp"

#include <array>

#include <pthread.h>

using namespace tscope::adapters;

namespace {

struct barrier_record {
  std::atomic<const void*> address{nullptr};
  unsigned threads = 0;
  std::atomic<std::uint64_t> arrivals{0};
  /// One thread may reach the next round before another has left this one, but never the one after.
  std::array<tscope_gate, 2> rounds{};
};

/// A barrier that finds no place has its waits shown, without the edges.
constinit std::array<barrier_record, 1024> barriers;

template <class Condition> barrier_record* find_near(const void* address, Condition is_it) {
  const std::size_t first = tscope::hash_of(address) >> 54U;
  for (std::size_t step = 0; step < 16; ++step)
    if (barrier_record& each = barriers[(first + step) % barriers.size()]; is_it(each))
      return &each;
  return nullptr;
}

barrier_record* record_of(const void* address) {
  return find_near(address,
                   [address](const barrier_record& each) { return each.address == address; });
}

bool is_between_processes(const pthread_barrierattr_t* attributes) {
  int sharing = PTHREAD_PROCESS_PRIVATE;
  if (attributes != nullptr) pthread_barrierattr_getpshared(attributes, &sharing);
  return sharing == PTHREAD_PROCESS_SHARED;
}

/// One that processes share is a channel, on which the last to arrive wakes the others.
int wait_without_record(const void* caller, next_function<int(pthread_barrier_t*)>& next,
                        pthread_barrier_t* barrier) {
  const tscope::channel_key key = key_of_memory(barrier);
  if (key != 0) signal_channel(key, tscope::signal_kind::close);
  return waiting_on(key, [&] { return waiting(TSCOPE_STOP_BARRIER, caller, next, barrier); });
}

} // namespace

INTERPOSE(int, pthread_barrier_init,
          (pthread_barrier_t * barrier, const pthread_barrierattr_t* attributes,
           unsigned threads)) {
  const int result = next_pthread_barrier_init.get()(barrier, attributes, threads);
  forget_memory(barrier);
  if (result != 0 || is_between_processes(attributes)) return result;
  barrier_record* record = record_of(barrier);
  if (record == nullptr)
    record = find_near(barrier, [barrier](barrier_record& each) {
      const void* vacant = nullptr;
      return each.address.compare_exchange_strong(vacant, barrier);
    });
  if (record == nullptr) return 0;
  record->threads = threads;
  record->arrivals = 0;
  // Left open at the barrier's destruction, since a thread that it let go may have yet to pass.
  if (is_traced_thread())
    for (tscope_gate& round : record->rounds) TSCOPE_GATE_END(round);
  return 0;
}

INTERPOSE(int, pthread_barrier_destroy, (pthread_barrier_t * barrier)) {
  if (barrier_record* record = record_of(barrier)) record->address = nullptr;
  return next_pthread_barrier_destroy.get()(barrier);
}

INTERPOSE(int, pthread_barrier_wait, (pthread_barrier_t * barrier)) {
  barrier_record* record = record_of(barrier);
  if (record == nullptr) return wait_without_record(CALLER, next_pthread_barrier_wait, barrier);
  const std::uint64_t arrival = record->arrivals++;
  tscope_gate* round = &record->rounds[arrival / record->threads % 2];
  const bool has_edges = is_traced_thread();
  if (has_edges) TSCOPE_GATE_ARRIVE(*round);
  if ((arrival + 1) % record->threads == 0) wake(round, tscope::all_sleepers);
  const int result =
      sleeping_on(round, TSCOPE_STOP_BARRIER, CALLER, next_pthread_barrier_wait, barrier);
  if (has_edges) TSCOPE_GATE_PASS(*round);
  return result;
}

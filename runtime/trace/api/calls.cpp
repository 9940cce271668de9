// Calls that may block, of which the recorder decides whether they did, and the adapters' table.
#include "sampler/thread_sampler.hpp"
#include "trace/api/for_adapters.hpp"
#include "trace/engine/record.hpp"
#include "trace/engine/runs.hpp"

using namespace tscope::trace;

namespace {

void begin_call(tscope_site site, std::uint32_t cause) {
  engine* const self = this_thread.attached;
  if (self == nullptr) return;
  call_note& note = self->shared.call;
  note.what.store(std::uint64_t{site} << 32U | cause, std::memory_order_relaxed);
  note.began.store(tracer.time.ticks(), std::memory_order_release);
}

bool end_call() {
  engine* const self = this_thread.attached;
  if (self == nullptr) return false;
  call_note& note = self->shared.call;
  const std::uint64_t began = note.began.load(std::memory_order_relaxed);
  if (began != 0 && tracer.time.ticks() >= began + tracer.ticks_in_shortest_wait) [[unlikely]]
    return true;
  note.began.store(0, std::memory_order_relaxed);
  return false;
}

void log_call() {
  engine* const attached = this_thread.attached;
  if (attached == nullptr) return;
  record_slowly(TSCOPE_CLASS_SCHED, []<class Out>(engine& self, Out& out) {
    const auto call = self.shared.call.read(tracer.time);
    if (call && shows_run(self))
      out.template put<"slow_call">(call->duration, call->site, call->status, call->detail);
  });
  attached->shared.call.began.store(0, std::memory_order_release);
}

} // namespace

constinit const tscope::adapter_calls tscope_adapter_calls_1{
    .begin_call = begin_call,
    .end_call = end_call,
    .log_call = log_call,
    .note_confinement = [] { tracer.is_confined = true; },
    .note_server = [] { tracer.is_server = true; },
    .sleepers = &sleepers,
    .begin_sleep = begin_sleep,
    .end_sleep = end_sleep,
    .wake = wake,
    .ticks = [] { return tracer.time.ticks(); },
    .want_lock = want_lock,
    .end_hold = end_hold,
    .watch_held_lock =
        [](const std::atomic<std::uint64_t>* id) { tscope::sampler::held_locks.by_adapter = id; },
    .begin_work_share = begin_work_share,
    .begin_chunk = begin_chunk,
    .block_in_mpi = block_in_mpi,
    .note_rank = note_rank,
};

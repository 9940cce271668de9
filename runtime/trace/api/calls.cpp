// Calls that may block, of which the recorder decides whether they did.
#include "sampler/thread_sampler.hpp"
#include "support/adapter_calls.hpp"
#include "trace/engine/record.hpp"
#include "trace/engine/runs.hpp"

using namespace tscope::trace;

namespace tscope::for_adapters {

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

void note_signal_stack(std::size_t size) {
  if (tracer.is_sampled) sampler::fit_signal_stack(size);
}

bool is_our_signal_stack(const void* start) {
  return is_own_signal_stack(start);
}

void note_server() {
  tracer.is_server = true;
}

} // namespace tscope::for_adapters

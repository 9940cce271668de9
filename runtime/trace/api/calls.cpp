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

void log_call(channel_key awaited) {
  if (this_thread.attached == nullptr) return;
  record_slowly(TSCOPE_CLASS_SCHED, [awaited]<class Out>(engine& self, Out& out) {
    const auto call = self.shared.call.read(tracer.time);
    if (!call || !shows_run(self)) return;
    out.template put<"slow_call">(call->duration, call->site, call->status, call->detail);
    if (awaited != 0 && tracer.wants_channels())
      out.template put_notice<"channel_wait">(awaited, call->duration);
  });
  forget_call();
}

void forget_call() {
  if (engine* const self = this_thread.attached)
    self->shared.call.began.store(0, std::memory_order_release);
}

bool has_all_switches() {
  return tracer.has_all_switches.load(std::memory_order_relaxed);
}

bool note_call_in_vain() {
  engine* const self = this_thread.attached;
  if (self == nullptr) return false;
  spin_notes& notes = self->shared.spins;
  const std::uint64_t now = tracer.time.ticks();
  const std::uint64_t number = notes.finished.load();
  spin_notes::loop& open = notes.at(number);
  const bool is_named = open.site.load() != 0;
  if (now - open.last.load() < tracer.ticks_in_shortest_wait / rounds_in_shortest_spin) [[likely]] {
    open.last.store(now);
    return !is_named && now - open.began.load() >= tracer.ticks_in_shortest_wait;
  }
  spin_notes::loop& fresh = is_named ? notes.at(number + 1) : open;
  fresh.site.store(0);
  fresh.began.store(now);
  fresh.last.store(now);
  if (is_named) notes.finished.store(number + 1, std::memory_order_release);
  return false;
}

void name_spin(tscope_site site) {
  engine* const self = this_thread.attached;
  if (self == nullptr) return;
  spin_notes& notes = self->shared.spins;
  spin_notes::loop& open = notes.at(notes.finished.load());
  open.thread.store(self->shared.thread);
  open.site.store(site + 1, std::memory_order_release);
  // The first look at a site is slow, and must not end its loop.
  open.last.store(tracer.time.ticks());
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

// What hooks tell the recorder of the life of threads and processes, and of their channels.
#include "support/adapter_calls.hpp"
#include "trace/engine/context_switch.hpp"
#include "trace/engine/record.hpp"
#include "trace/session/session.hpp"
#include "trace/shared/account_event.hpp"

using namespace tscope::trace;

namespace tscope::for_adapters {
namespace {

/// A second log of the process has no recorder.
template <eventlog::literal Name, class... Values> void notify(Values... values) {
  if (tracer.flusher.has_recorder)
    record_slowly(TSCOPE_CLASS_SCHED,
                  [=](engine& /*self*/, auto& out) { out.template put_notice<Name>(values...); });
}

std::uint64_t nanoseconds_since(std::uint64_t ticks) {
  return clock::line{ticks, 0, tracer.time.current_line().slope}.at(tracer.time.ticks());
}

std::uint64_t length_of(timeval time) {
  return nanoseconds_of({time.tv_sec, 1000 * time.tv_usec});
}

} // namespace

thread_origin origin_of_new_thread() {
  const engine* self = this_thread.attached;
  return {self != nullptr ? self->shared.thread.load() : 0, tracer.now()};
}

tscope_context begin_thread(thread_origin origin) {
  {
    const errno_guard keep_errno;
    const engine_claim claim;
    if (engine* self = claim.get(TSCOPE_CLASS_SCHED))
      self->birth = {origin.creator, origin.time, true};
  }
  tscope_context handle{};
  record_slowly(TSCOPE_CLASS_SCHED, [&](engine& self, auto& out) {
    context_state& context = *state_in<context_state>(&handle);
    const std::uint32_t number = own_context_of(self.number);
    if (tracer.flusher.has_recorder)
      context = {.number = number,
                 .seal = number ^ context_state::seal_pattern,
                 .place = self.settled_here,
                 .last_engine = self.number};
    switch_to(self, out, context, false);
  });
  return handle;
}

void note_thread_name(pid_t thread, const char* name) {
  notify<"thread_name">(thread, eventlog::mended_text(name, thread_name_limit));
}

void note_wait_for_child() {
  notify<"child_wait">();
}

void note_reaped(pid_t child, const rusage& used) {
  const std::uint64_t in_kernel = length_of(used.ru_stime);
  notify<"child_reaped">(child, length_of(used.ru_utime) + in_kernel, in_kernel,
                         used.ru_minflt + used.ru_majflt);
}

void note_exit() {
  notify<"process_exit">();
}

/// The tracer's own waits for room come here too, and are no loss.
static bool tells_of_channels() {
  return this_thread.attached != nullptr &&
         this_thread.ready.load(std::memory_order_relaxed) != inside_call &&
         tracer.wants_channels();
}

void note_signal(channel_key key, signal_kind kind, std::uint64_t began) {
  if (!tells_of_channels()) return;
  record(TSCOPE_CLASS_SCHED, [=](engine& self, auto& out) {
    // No wait that is long enough to be shown lies between the two.
    if (key == self.last_signal.channel &&
        out.time() < self.last_signal.time + shortest_wait_ns / 2)
      return;
    self.last_signal = {key, out.time()};
    out.template put_notice<"channel_signal">(key, kind, began != 0 ? nanoseconds_since(began) : 0);
  });
}

bool has_lasted(std::uint64_t began) {
  return tracer.time.ticks() >= began + tracer.ticks_in_shortest_wait;
}

void note_wait_on(channel_key key, std::uint64_t began) {
  if (tells_of_channels()) notify<"channel_wait">(key, nanoseconds_since(began));
}

void leave_recorder() {
  trace::leave_recorder();
}

} // namespace tscope::for_adapters

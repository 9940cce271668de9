// Garbage collection and the heap.
//
// ThreadScope counts a collection only if, by the microsecond, every engine begins before the
// leader's summary and ends after it.
#include "trace/engine/record.hpp"
#include "trace/engine/runs.hpp"

using namespace tscope::trace;

namespace {

template <tscope::eventlog::literal Name, class... Values> void record_summary(Values... values) {
  record_slowly(TSCOPE_CLASS_GC, [=](engine& self, auto& out) {
    if (!self.in_gc) return;
    out.after_microsecond_of(tracer.latest_gc_begin);
    out.template put<Name>(values...);
    raise_to(tracer.latest_gc_summary, out.time());
  });
}

template <tscope::eventlog::literal Name> void record_inside_gc() {
  record(TSCOPE_CLASS_GC, [](engine& self, auto& out) {
    if (self.in_gc) out.template put<Name>();
  });
}

} // namespace

void tscope_gc_begin() noexcept {
  record_slowly(TSCOPE_CLASS_GC, [](engine& self, auto& out) {
    if (self.in_gc) return;
    log_stop(self, out, {.detail = tscope::eventlog::stop_detail::gc});
    self.in_gc = true;
    out.template put<"gc_begin">();
    out.state().set(mark::in_gc, true);
    raise_to(tracer.latest_gc_begin, out.time());
  });
}

void tscope_gc_end() noexcept {
  record_slowly(TSCOPE_CLASS_GC, [](engine& self, auto& out) {
    if (!std::exchange(self.in_gc, false)) return;
    out.after_microsecond_of(tracer.latest_gc_summary);
    out.template put<"gc_end">();
    out.state().set(mark::in_gc, false);
    log_run(self, out);
  });
}

void tscope_gc_enter_phase(tscope_gc_phase phase) noexcept {
  switch (phase) {
  case TSCOPE_GC_REQUEST_SEQUENTIAL: record_event<"gc_request_sequential">(TSCOPE_CLASS_GC); break;
  case TSCOPE_GC_REQUEST_PARALLEL: record_event<"gc_request_parallel">(TSCOPE_CLASS_GC); break;
  case TSCOPE_GC_ALL_STOPPED: record_summary<"gc_all_stopped">(); break;
  case TSCOPE_GC_WORK: record_inside_gc<"gc_work">(); break;
  case TSCOPE_GC_IDLE: record_inside_gc<"gc_idle">(); break;
  case TSCOPE_GC_DONE: record_inside_gc<"gc_done">(); break;
  }
}

void tscope_gc_stats(unsigned generation, unsigned threads, uint64_t copied,
                     uint64_t most_copied_by_one) noexcept {
  // As in GHC, the figures of balance are for parallel collections alone.
  const bool is_parallel = threads > 1;
  record_summary<"gc_stats">(process_set, generation, copied, 0, 0, std::max(threads, 1U),
                             is_parallel ? most_copied_by_one : 0, is_parallel ? copied : 0, 0);
}

void tscope_heap_size(uint64_t bytes) noexcept {
  record_event<"heap_size">(TSCOPE_CLASS_GC, process_set, bytes);
}

void tscope_heap_live(uint64_t bytes) noexcept {
  record_event<"heap_live">(TSCOPE_CLASS_GC, process_set, bytes);
}

void tscope_heap_allocated(uint64_t bytes) noexcept {
  record(TSCOPE_CLASS_GC, [bytes](engine& self, auto& out) {
    out.template put<"heap_allocated">(process_set, self.heap_allocated += bytes);
  });
}

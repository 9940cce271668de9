#include "trace/shared/shared_state.hpp"

#include "support/recorder_link.hpp"
#include "support/tracer_note.hpp"
#include "support/warn.hpp"

#include <csignal>

// Every class starts as worth a call, so that the first event starts the log.
std::uint32_t tscope_classes = ~0U;

namespace tscope::trace {

constinit shared_state tracer;
constinit channel_table channels{};
constinit doorbell own_bell;
constinit std::atomic<doorbell*> bell{&own_bell};

namespace {

[[gnu::used, gnu::section(".note.tscope"), gnu::aligned(4)]] constexpr elf_note own_note =
    tracer_note;

std::uint32_t classes_worth_a_call() {
  switch (tracer.phase) {
  case phase::unstarted: return ~0U;
  // Scopes still count their depth past the size limit.
  case phase::recording: return tracer.classes() | (tracer.wanted.classes & TSCOPE_CLASS_SCOPES);
  // These keep the state that an engine needs to come back into the log.
  case phase::paused:
    return tracer.wanted.classes &
           (TSCOPE_CLASS_SCHED | TSCOPE_CLASS_SCOPES | TSCOPE_CLASS_GC | TSCOPE_CLASS_COUNTERS);
  default: return 0;
  }
}

/// The kernel marks the mutex. Only looking at it is safe in a signal handler.
bool has_recorder_died() {
  return tracer.flusher.has_recorder &&
         (__atomic_load_n(&tracer.recorder_life.__data.__lock, __ATOMIC_SEQ_CST) &
          FUTEX_OWNER_DIED) != 0;
}

} // namespace

void shared_state::calibrate() {
  if (is_calibrated()) return;
  time.calibrate(wanted.clock);
  constexpr unsigned readings = 16;
  ticks_in_a_reading = ~std::uint64_t{0};
  for (int attempt = 0; attempt < 4; ++attempt) {
    const std::uint64_t first = time.ticks();
    std::uint64_t last = first;
    for (unsigned each = 0; each < readings; ++each) last = time.ticks();
    ticks_in_a_reading = std::min((last - first) / readings, ticks_in_a_reading);
  }
  ticks_in_shortest_wait =
      (shortest_wait_ns << clock::line::fraction_bits) / time.current_line().slope;
}

std::uint32_t shared_state::classes() const {
  constexpr std::uint32_t detail = TSCOPE_CLASS_SPARKS | TSCOPE_CLASS_SCOPES;
  return detail_off ? wanted.classes & ~detail : wanted.classes;
}

void publish_classes() {
  // Two threads may be here at once, and the later state must win.
  while (__atomic_load_n(&tscope_classes, __ATOMIC_SEQ_CST) != classes_worth_a_call())
    __atomic_store_n(&tscope_classes, classes_worth_a_call(), __ATOMIC_SEQ_CST);
}

void announce() {
  publish_classes();

  for (const auto& slot : channels)
    if (channel* each = slot; each != nullptr) each->deadline = 0;
}

bool shared_state::has_live_engine() const {
  // A thread that logs in its very last destructor ends without detaching.
  return attached_threads != 0 && std::ranges::any_of(channels, [](const channel* each) {
           const pid_t thread = each != nullptr ? each->thread.load() : 0;
           return thread != 0 && (tgkill(getpid(), thread, 0) == 0 || errno != ESRCH);
         });
}

bool stall_timeout::is_over() {
  constexpr std::uint64_t limit_ns = 5'000'000'000;
  // A process that was stopped, as by a debugger, has not been waiting.
  constexpr std::uint64_t longest_step_ns = 500'000'000;

  const std::uint64_t admissions = tracer.admissions;
  const std::uint64_t due = tracer.admitted_by;
  if (has_recorder_died() || (due != 0 && admissions >= due)) {
    // One that has closed the log has merely ended. ts-record tells of its own.
    if (tracer.phase.exchange(phase::closed) != phase::closed && !is_recorded())
      warn("the recorder has died, so the log ends early");
    announce();
    return true;
  }
  const std::uint64_t progress = tracer.progress;
  if (progress == tracer.stalled_at) return true;
  const std::uint64_t now = system_nanoseconds(CLOCK_MONOTONIC_COARSE);
  waited_ns_ = progress == progress_ ? waited_ns_ + std::min(now - looked_at_, longest_step_ns) : 0;
  progress_ = progress;
  looked_at_ = now;
  if (waited_ns_ < limit_ns) return false;
  if (tracer.stalled_at.exchange(progress) != progress)
    warn("the log's reader or disk has stalled for 5 s; events are dropped until it moves again");
  return true;
}

} // namespace tscope::trace

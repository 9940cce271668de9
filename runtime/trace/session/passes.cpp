#include "trace/session/passes.hpp"

#include "support/host_guard.hpp"
#include "support/warn.hpp"
#include "trace/output/log_writer.hpp"
#include "trace/output/size_limit.hpp"
#include "trace/session/file_sink.hpp"

namespace tscope::trace {
namespace {

constexpr std::chrono::nanoseconds pass_interval = std::chrono::milliseconds(50);

constinit log_file the_file;
constinit file_sink the_sink(the_file);
constinit log_writer the_writer;
constinit kernel_source* the_kernel = nullptr;

constinit size_limit the_limit;

void limit_detail() {
  const detail before = the_limit.stage();
  if (!the_limit.update(the_file)) return;
  raise_to(tracer.grain, the_limit.grain());
  if (before < detail::summed && the_limit.stage() >= detail::summed) {
    tracer.detail_off = true;
    // An engine may have stamped its last event a little ahead of the clock.
    constexpr std::uint64_t lead_ns = 10'000;
    the_writer.begin_sums(tracer.now() + lead_ns, the_limit.limit());
  }
  announce();
}

std::uint64_t time_of_pass() {
  return tracer.phase == phase::paused ? tracer.paused_at.load() : tracer.now();
}

/// Gives up on an engine that a signal handler or a debugger keeps inside a call.
bool write_all_so_far() {
  constexpr int most_passes = 500;
  futex_word silent{0};
  the_writer.await_held_forks();
  for (int passes = 1; the_writer.write_pass(time_of_pass(), true); ++passes) {
    if (!the_writer.awaits_held_forks() || passes == most_passes) return true;
    shared_futex_wait_for(silent, 0, std::chrono::microseconds(500));
  }
  return false;
}

void acknowledge_flushes(std::uint32_t wanted) {
  futex_word& done = tracer.flusher.flushes_done;
  if (done.exchange(wanted) != wanted) shared_futex_wake_all(&done);
}

void mark_closed() {
  the_file.close();
  tracer.phase = phase::closed;
  announce();
  ++tracer.flusher.closings;
  shared_futex_wake_all(&tracer.flusher.closings);
  shared_futex_wake_all(&tracer.flusher.flushes_done);
}

} // namespace

bool begin_log(const log_file& claimed, definition_source& definitions, kernel_source& kernel) {
  const write_signal_guard no_signals;
  the_file = claimed;
  the_kernel = &kernel;
  the_limit.begin(tracer.wanted.max_size);
  const bool has_begun = the_writer.begin({&tracer, &channels, &definitions, &kernel}, the_sink);
  if (!has_begun) the_file.close();
  return has_begun;
}

void write_pass(bool is_last) {
  const std::uint32_t wanted = tracer.flusher.flushes_wanted;
  limit_detail();
  const std::uint64_t now = time_of_pass();
  const bool has_totals = the_limit.stage() >= detail::summed && the_limit.are_totals_due(now);
  if (has_totals) the_writer.add_sums(now, the_limit.stage() == detail::summed);
  if (tracer.phase == phase::recording && the_limit.stage() != detail::totals)
    the_kernel->read_accounts(std::nullopt);
  const bool is_flush = wanted != tracer.flusher.flushes_done;
  if (!(is_flush ? write_all_so_far() : the_writer.write_pass(now, is_last))) mark_closed();
  acknowledge_flushes(wanted);
}

void close_log(std::uint64_t end_time) {
  // Only once no engine can go on is the last pass a consistent cut.
  announce();
  the_kernel->read_accounts(end_time);
  const bool is_written = the_writer.write_last_pass(tracer.flusher.closing_reason.view(),
                                                     tracer.flusher.closed_while_paused, end_time);
  // A stall has had its own warning.
  if (is_written && the_writer.events_lost() != 0 && tracer.stalled_at == 0)
    warn(the_writer.events_lost(), " events were dropped; the log says where");
  mark_closed();
}

void disown_log() {
  the_file.close();
  the_writer.disown();
}

pacing::pacing() : last_tick_(system_nanoseconds(CLOCK_MONOTONIC_COARSE)) {
  tracer.flusher.cpu_count = cpus_.count();
  tracer.flusher.thread = gettid();
}

bool pacing::begin_round() {
  wake_ups_seen_ = own_bell.rings;
  if (tracer.flusher.is_on_lent_cpu.exchange(false)) cpus_.apply_to_this_thread();
  const std::uint64_t now = system_nanoseconds(CLOCK_MONOTONIC_COARSE);
  if (std::chrono::nanoseconds(now - last_tick_) < pass_interval / 2) return false;
  last_tick_ = now;
  tracer.time.refine();
  const unsigned cpu_count = tracer.flusher.cpu_count;
  if (cpu_count > 1 && tracer.attached_threads >= cpu_count) move_to_next_engine();
  return true;
}

/// With no CPU idle, the kernel wakes a thread where it last ran, and a pinned engine there cannot
/// move away. The whole mask comes back at once, so an idle CPU is still preferred.
void pacing::move_to_next_engine() {
  for (std::uint16_t tried = 0; tried < max_engines; ++tried) {
    last_host_ = static_cast<std::uint16_t>((last_host_ + 1) % max_engines);
    const channel* host = channels[last_host_];
    const pid_t thread = host != nullptr ? host->thread.load() : 0;
    if (thread == 0) continue;
    const cpu_mask its_cpus = cpu_mask::of_thread(thread);
    if (its_cpus.count() == 1 && its_cpus.apply_to_this_thread()) cpus_.apply_to_this_thread();
    return;
  }
}

void pacing::await_next_round() const {
  own_bell.asleep = true;
  if (tracer.phase != phase::closing)
    shared_futex_wait_for(own_bell.rings, wake_ups_seen_, pass_interval);
  own_bell.asleep = false;
}

} // namespace tscope::trace

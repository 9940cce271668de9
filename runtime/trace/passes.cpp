#include "passes.hpp"

#include "log_writer.hpp"

namespace tscope::trace {
namespace {

constexpr std::chrono::nanoseconds pass_interval = std::chrono::milliseconds(50);

constinit log_writer the_writer;

void mark_closed() {
  the_writer.close();
  board.phase = phase::closed;
  announce();
  ++board.flusher.closings;
  shared_futex_wake_all(&board.flusher.closings);
  shared_futex_wake_all(&board.flusher.flushes_done);
}

} // namespace

bool begin_log(const log_file& claimed, definition_source& definitions) {
  return the_writer.begin(claimed, definitions);
}

void write_pass() {
  futex_word& done = board.flusher.flushes_done;
  const std::uint32_t wanted = board.flusher.flushes_wanted;
  if (!the_writer.write_pass()) mark_closed();
  if (done.exchange(wanted) != wanted) shared_futex_wake_all(&done);
}

void close_log(std::uint64_t end_time) {
  // Only once no engine can go on is the last pass a consistent cut.
  announce();
  the_writer.write_last_pass(board.flusher.closing_reason.view(), board.flusher.closed_while_paused,
                             end_time);
  mark_closed();
}

void disown_log() {
  the_writer.disown();
}

pacing::pacing() : last_tick_(clock::system_nanoseconds(CLOCK_MONOTONIC_COARSE)) {
  board.flusher.cpu_count = cpus_.count();
  board.flusher.thread = gettid();
}

bool pacing::begin_round() {
  rung_ = board.flusher.bell;
  if (board.flusher.is_on_lent_cpu.exchange(false)) cpus_.apply_to_this_thread();
  const std::uint64_t now = clock::system_nanoseconds(CLOCK_MONOTONIC_COARSE);
  if (std::chrono::nanoseconds(now - last_tick_) < pass_interval / 2) return false;
  last_tick_ = now;
  board.time.refine();
  return true;
}

void pacing::await_next_round() const {
  board.flusher.asleep = true;
  if (board.phase != phase::closing)
    shared_futex_wait_for(board.flusher.bell, rung_, pass_interval);
  board.flusher.asleep = false;
}

} // namespace tscope::trace

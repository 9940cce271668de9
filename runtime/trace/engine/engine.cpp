#include "trace/engine/engine.hpp"

#include "support/warn.hpp"
#include "text/utf8.hpp"
#include "trace/engine/reminders.hpp"
#include "trace/engine/runs.hpp"
#include "trace/session/flusher.hpp"
#include "trace/shared/account_event.hpp"
#include "trace/shared/closing_events.hpp"

#include <sys/prctl.h>

namespace tscope::trace {
namespace {

using eventlog::size_of;
using eventlog::stop_detail;
using eventlog::stop_status;

/// How long an engine goes without a fresh clock line and a look at its spark counters.
constexpr std::uint64_t window_ns = 1'000'000;

constexpr std::uint8_t holds_in_window = 128;

/// What `step_out` and then `retire` write.
constexpr std::uint32_t closing_room = activity_end_size + engine_end_size +
                                       size_of<"engine_pause", "context_release", "thread_delete">;

/// What `prepare` writes ahead of the call's own events.
constexpr std::uint32_t opening_room =
    size_of<"engine_create", "set_join", "set_join", "thread_create", "spark_counters",
            "tracer_wait", "grain", "other_engine", "gc_begin", "context_create", "context_label",
            "context_migrate", "context_run"> +
    thread_name_limit;

std::uint32_t chunk_capacity() {
  return tracer.wanted.chunk_size - static_cast<std::uint32_t>(sizeof(chunk)) - closing_room -
         (tracer.is_ring ? reminders_room : 0);
}

/// A gate keeps its id from one log to the next. No engine takes an id in every nanosecond, so
/// counting from the log's origin stays above the ids of all earlier logs.
std::uint64_t first_id_of(std::uint16_t number) {
  constexpr std::uint64_t origin_mask = (std::uint64_t{1} << 47U) - 1;
  return std::uint64_t{number} << 48U | ((tracer.origin + tracer.id_offset) & origin_mask);
}

} // namespace

std::size_t text_limit(std::size_t other_fields) {
  return std::min<std::size_t>(eventlog::max_payload_size - other_fields,
                               chunk_capacity() - opening_room - engine::longest_call);
}

std::uint64_t in_later_microsecond(std::uint64_t time, std::uint64_t earlier) {
  const std::uint64_t first = (earlier + 999) / 1000 * 1000 + 1;
  if (first <= time) return time;
  // Hand-offs quicker than one a microsecond would push the log ever further ahead of the clock.
  constexpr std::uint64_t tolerated_lead_ns = 4'000;
  for (int spins = 0; spins < 200 && tracer.now() + tolerated_lead_ns < first; ++spins) relax_cpu();
  return first;
}

void label_with_thread_name(const engine& self, writer& out, context_state& context) {
  std::array<char, thread_name_limit + 1> name{};
  if (prctl(PR_GET_NAME, name.data()) != 0) return;
  out.put<"context_label">(context.number, eventlog::mended_text(name.data(), thread_name_limit));
  if (self.is_ring) note_label(self, context, name.data());
}

void engine::take_up(const context_state& context) {
  current = context;
  if (is_ring) take_scopes_up(*this);
}

std::uint32_t engine::become_idle() {
  if (is_idle()) return 0;
  if (is_ring) put_scopes_aside(*this);
  if (current.is_thread) thread = current;
  return std::exchange(current.scope_depth, no_context);
}

bool engine::prepare(std::size_t size) {
  is_dropping = false;
  for (;;) {
    // For now any value, so that a change of phase from here on shows.
    std::uint64_t provisional = shared.deadline = 1;
    if (const std::uint32_t current_log = tracer.log; current_log != log) begin_log(current_log);
    const phase current_phase = tracer.phase;
    classes = tracer.classes();
    update_quick_depths();
    publish_classes();
    if (current_phase != phase::recording && current_phase != phase::paused) break;
    notice_pause(current_phase);
    if (current_phase == phase::paused) break;

    restart_line();
    if ((open != nullptr && has_room(size + opening_room)) || open_next_chunk()) {
      shared.deadline.compare_exchange_strong(provisional, line_start + window_ns);
      step_in();
      // A recorder weaves the kernel's switches into the calls, and so needs them all.
      holds_left = logged_grain != 0 && !tracer.flusher.has_recorder ? holds_in_window : 0;
      return true;
    }
    step_out(absence::starved, line_start);
    if (wait_for_chunk()) continue;
    is_dropping = tracer.phase == phase::recording;
    break;
  }
  shared.deadline.store(0, std::memory_order_relaxed);
  return false;
}

void engine::begin_log(std::uint32_t new_log) {
  if (open != nullptr) {
    std::exchange(open, nullptr)->mark_bits.fetch_or(mark::sealed, std::memory_order_release);
    // The chunks of the old log have to come back.
    wake_flusher();
  }
  // While no log was open, the calls that end things did not come.
  if (!std::exchange(is_forked, false)) forget_activity();
  log = new_log;
  here = {log, number};
  settled_here = {.log = log, .home = number, .history = context_history::settled};
  away = absence::new_thread;
  pauses_seen = tracer.pauses;
  is_ring = tracer.is_ring;
  task = heap_allocated = logged_grain = sparks_logged_at = 0;
  last_id = first_id_of(number);
  std::construct_at(&locks);
  shared.last_time.store(0, std::memory_order_relaxed);
  shared.log = new_log;
  shared.sparks.reset();
}

void engine::restart_line() {
  const clock::line shared_line = tracer.time.current_line();
  const std::uint64_t ticks = tracer.time.ticks();
  const std::uint64_t origin = tracer.origin;
  line_start = std::max(shared_line.at(ticks), origin) - origin;
  line = clock::quick_line({ticks, line_start, shared_line.slope});
}

void engine::notice_pause(phase current_phase) {
  const std::uint32_t pauses = tracer.pauses;
  const bool has_missed_pause = pauses_seen != pauses;
  pauses_seen = pauses;
  if (has_missed_pause || current_phase == phase::paused)
    step_out(absence::paused, tracer.paused_at);
}

void engine::step_out(absence why, std::uint64_t time) {
  if (away != absence::none) return;
  away = why;
  starved_since = time;
  writer out(*this, time);
  log_stop(*this, out, {stop_status::foreign_call, stop_detail::tracer});
  // A wait loses no event, so it need not split a collection in two.
  if (out.state().has(mark::in_gc) && (why == absence::paused || tracer.wanted.drop_when_full)) {
    out.put<"gc_end">();
    out.state().set(mark::in_gc, false);
  }
  if (why == absence::paused) out.put<"engine_pause">();
  out.commit();
}

void engine::step_in() {
  const absence was = std::exchange(away, absence::none);
  // After a pause nothing has changed since the resume, or this would have run sooner.
  writer out(*this,
             was == absence::paused ? std::min(line_start, tracer.resumed_at.load()) : line_start);
  if (was == absence::new_thread) introduce_thread(out);
  if (was == absence::paused) out.put<"engine_resume">();
  if (was == absence::starved)
    out.put<"tracer_wait">(out.time() - std::min(starved_since, out.time()));
  if (const std::uint64_t grain = tracer.grain; grain != logged_grain) {
    out.put<"grain">(grain, last_id);
    logged_grain = grain;
  }
  if (was != absence::none) {
    if (in_gc && !out.state().has(mark::in_gc)) out.put<"gc_begin">();
    if (!in_gc && out.state().has(mark::in_gc)) out.put<"gc_end">();
    out.state().set(mark::in_gc, in_gc);
    log_run(*this, out);
  }
  if (was != absence::new_thread) log_sparks_if_changed(out);
  out.commit();
}

void engine::introduce_thread(writer& out) {
  // ThreadScope discards the rest of a log in which a task comes twice, or a live thread id does.
  static constinit std::atomic<std::uint64_t> last_task{0};
  task = ++last_task;
  if (!tracer.flusher.has_recorder) out.after_microsecond_of(tracer.latest_thread_end);
  out.put<"engine_create">(number);
  put_thread(out);
  out.state().set(mark::engine_exists, true);
  logged_sparks = {.created = ~std::uint64_t{0}};
  log_sparks_if_changed(out);
}

void engine::put_thread(writer& out) const {
  // A recorder's row is in the sets already, and the notice takes that room.
  static_assert(size_of<"thread_begin"> <= size_of<"set_join", "set_join">);
  if (!tracer.flusher.has_recorder)
    for (const std::uint32_t set : {process_set, clock_set}) out.put<"set_join">(set, number);
  out.put<"thread_create">(task, number, shared.thread.load());
  if (tracer.flusher.has_recorder)
    out.put_notice<"thread_begin">(birth.creator, birth.time, birth.has_context);
}

void engine::log_sparks_if_changed(writer& out) {
  const spark_totals totals = shared.sparks.totals();
  if (totals == logged_sparks || !counts_sparks(tracer.wanted)) return;
  logged_sparks = totals;
  sparks_logged_at = out.time();
  out.put_encoded([&](char* at, std::uint64_t time) { return totals.encode(at, time); });
}

bool engine::has_free_chunk() const {
  return shared.turns_done.load(std::memory_order_relaxed) - shared.turns_read <
         tracer.wanted.chunk_count;
}

bool engine::open_next_chunk() {
  const std::uint64_t turn = shared.turns_done.load(std::memory_order_relaxed);
  if (is_ring) shared.turns_read = turn;
  if (!has_free_chunk()) return false;
  ++shared.turns_begun;
  // A ring's reader that sees any of the new bytes then also sees the turn.
  fence_for_copies(std::memory_order_release);
  start_chunk(turn);
  ++shared.turns_done;
  if (is_ring) {
    writer out(*this, line_start);
    remind_of_engine(*this, out);
    open->reminders_size = out.state().size();
    out.commit();
  } else if (turn - shared.turns_read >= tracer.wanted.chunk_count / 4) {
    // Waking the flusher for a quarter of the buffer at a time saves system calls on both sides.
    wake_flusher();
  }
  return true;
}

void engine::start_chunk(std::uint64_t turn) {
  auto* next = new (&shared.chunk_of(turn, tracer.wanted))
      chunk{.lost_before = shared.lost.load(std::memory_order_relaxed), .log = log};
  if (open != nullptr) {
    const std::uint64_t last = open->mark_bits.load(std::memory_order_relaxed);
    next->mark_bits.store(last & ~mark::size_mask, std::memory_order_relaxed);
    open->end_time = shared.last_time.load(std::memory_order_relaxed);
    open->mark_bits.store(last | mark::sealed, std::memory_order_release);
  }
  open = next;
  capacity = chunk_capacity();
  allow_quick_writes();
}

void engine::allow_quick_writes() {
  quick_mark = mark::engine_exists | (capacity - longest_call);
}

bool engine::begin_holding_forks() {
  constexpr std::uint64_t stores_show_ns = 100'000;
  const mark end{open->mark_bits.load(std::memory_order_relaxed)};
  if (end.running_context() == 0 || !has_room(held_forks::max_size)) holds_left = 0;
  // If the log is closing, its writer may still need the forks of before.
  if (holds_left == 0 || shared.deadline == 0) return false;
  --holds_left;
  holds_forks = true;
  quick_mark = 0;
  shared.hold.final_at.store(line_start + window_ns + stores_show_ns, std::memory_order_relaxed);
  // A flusher that copies any of the new forks then also sees that the engine has gone on.
  fence_for_copies(std::memory_order_release);
  shared.forks.begin(shared.last_time.load(std::memory_order_relaxed));
  shared.hold.position.store(shared.position_at(end), std::memory_order_release);
  return true;
}

void engine::write_held_forks() {
  holds_forks = false;
  allow_quick_writes();
  // The buffer of a forked child is new.
  if (open == nullptr) return;
  writer out(*this, 0);
  out.put_encoded([this](char* at, std::uint64_t) { return shared.forks.encode(at, number); });
  out.commit();
}

bool engine::wait_for_chunk() {
  if (tracer.wanted.drop_when_full) return false;
  for (stall_timeout waiting; tracer.phase == phase::recording && !waiting.is_over();) {
    shared.starved.exchange(1);
    if (has_free_chunk()) return true;
    ensure_flusher();
    lend_cpu_to_flusher();
    wake_flusher();
    shared_futex_wait_for(shared.starved, 1, stall_timeout::step);
  }
  return false;
}

void engine::log_last_lock_sums() {
  for (hold_sums& each : locks.sums) {
    if (each.holds == 0 || !(has_room(size_of<"lock_sums">) || open_next_chunk())) continue;
    writer out(*this, tracer.now());
    each.log(out);
    out.commit();
  }
}

void engine::retire(bool thread_ends) {
  if (holds_forks) write_held_forks();
  if (task != 0 && log == tracer.log && tracer.is_open()) {
    notice_pause(tracer.phase);
    log_last_lock_sums();
    // Nobody can ask the kernel about a thread that has gone.
    std::optional<kernel::thread_account> account;
    if (has_room(account_event_size) || open_next_chunk())
      account = kernel::account_of_this_thread();
    writer out(*this, tracer.now());
    if (away == absence::none) log_stop(*this, out, {stop_status::finished});
    if (out.state().has(mark::in_gc)) out.put<"gc_end">();
    become_idle();
    if (thread.place.log == log) out.put<"context_release">(thread.number);
    if (account)
      out.put_encoded([&](char* at, std::uint64_t time) {
        return encode_account(at, time, tracer.process, shared.thread, *account, thread_ends);
      });
    out.put_notice<"thread_delete">(task);
    out.put_encoded([&](char* at, std::uint64_t time) {
      return encode_engine_end(at, time, number, shared.sparks, tracer.wanted);
    });
    out.state().set(mark::in_gc | mark::engine_exists, false);
    raise_to(tracer.latest_thread_end, out.time());
    out.commit();
  }
  away = absence::new_thread;
  task = 0;
  birth = {};
  forget_activity();
  shared.deadline = 0;
}

void engine::forget_activity() {
  become_idle();
  drop_note(thread);
  thread = {};
  thread_blocks = 0;
  in_gc = false;
}

context_state engine::new_context() {
  if (next_context == contexts_end) {
    // Small programs get small numbers, and busy engines seldom touch the shared count.
    const std::uint32_t batch = std::clamp(context_batch / 64, 1U, 1024U);
    context_batch = std::min(context_batch + batch, 1U << 16U);
    next_context = tracer.contexts_numbered.fetch_add(batch, std::memory_order_relaxed) + 1;
    contexts_end = next_context + batch;
  }
  const std::uint64_t taken = next_context++;
  if (taken > std::numeric_limits<std::uint32_t>::max()) {
    static constinit std::atomic<bool> warned{false};
    if (!warned.exchange(true))
      warn("context numbers have run out; new contexts are left out of the log");
    return {};
  }
  const auto fresh = static_cast<std::uint32_t>(taken);
  return {.number = fresh, .seal = fresh ^ context_state::seal_pattern, .place = {}};
}

} // namespace tscope::trace

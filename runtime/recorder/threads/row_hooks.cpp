// Taking the events of a row's hooks. Most are only copied.
#include "recorder/threads/row.hpp"

namespace tscope::recorder {
namespace {

using eventlog::id_of;
using trace::field_at;
using trace::id_at;
using trace::time_at;

enum class treatment : std::uint8_t { copy, renumber, look, drop };

std::array<treatment, eventlog::kind_count> treatments_by_id() noexcept {
  std::array<treatment, eventlog::kind_count> by_id{};
  for (const eventlog::event_type& type : eventlog::schema::written)
    by_id[type.id()] =
        process_numbering::has_numbers(type.id()) ? treatment::renumber : treatment::copy;
  for (const std::uint16_t id :
       {id_of("context_create"), id_of("context_run"), id_of("context_stop"), id_of("context_wake"),
        id_of("context_release"), id_of("wait_site"), id_of("slow_call"), id_of("gc_begin"),
        id_of("gc_end"), id_of("spark_counters"), id_of("grain"), id_of("lock_release")})
    by_id[id] = treatment::look;
  // The history has had these, and the row has its own.
  for (const std::uint16_t id :
       {id_of("engine_create"), id_of("engine_delete"), id_of("set_join"), id_of("set_leave"),
        id_of("thread_create"), id_of("thread_delete"), id_of("thread_account"),
        id_of("thread_begin"), id_of("thread_name"), id_of("child_wait"), id_of("child_reaped"),
        id_of("process_exit"), id_of("channel_signal"), id_of("channel_wait")})
    by_id[id] = treatment::drop;
  return by_id;
}

const auto treatments = treatments_by_id();

} // namespace

void row::take_events(row_hooks hooks, std::uint64_t until) {
  if (hooks.stream == nullptr) return;
  for (hook_stream& source = *hooks.stream; !source.pieces.empty(); source.pieces.pop_front()) {
    source.taken = take_piece(hooks, source.pieces.front(), source.taken, until);
    if (source.taken != source.pieces.front().events.size()) return;
    source.taken = 0;
  }
}

std::size_t row::take_piece(row_hooks hooks, hook_stream::piece& from, std::size_t start,
                            std::uint64_t until) {
  char* const end = from.events.data() + from.events.size();
  char* event = from.events.data() + start;
  char* uncopied = event;
  for (std::size_t size = 0; event != end; event += size) {
    size = checked_size(event, end);
    // The program has written over its buffer.
    if (size == 0 || time_at(event) > from.read_at) [[unlikely]] {
      out_.events.append(uncopied, event);
      put<"events_lost">(0, 1);
      return from.events.size();
    }
    const std::uint64_t time = time_at(event);
    if (time >= until) break;
    // Without switch records, all of a call that has slept is shown as a wait.
    if (id_at(event) == id_of("slow_call") && !is_followed && running() != 0) [[unlikely]] {
      out_.events.append(std::exchange(uncopied, event), event);
      const dated_call during = hook_stream::call_in(event);
      stop_for_call(hooks, during, during.began);
    }
    const bool is_late = time < out_.last_time;
    if (is_late) [[unlikely]]
      eventlog::store<8>(event + 2, out_.last_time);
    else
      out_.last_time = time;
    const treatment its = treatments[id_at(event)];
    if (its == treatment::copy && !stopped_.is_ours) [[likely]]
      continue;
    const bool is_known =
        its != treatment::drop && hooks.process->renumber(event, size, number_, *hooks.contexts);
    if (is_known && its == treatment::renumber && !stopped_.is_ours) continue;
    out_.events.append(uncopied, event);
    uncopied = is_known && keeps(event, is_late) ? event : event + size;
  }
  out_.events.append(uncopied, event);
  return static_cast<std::size_t>(event - from.events.data());
}

/// The output has all that comes before the event.
bool row::keeps(const char* event, bool is_late) {
  const std::uint64_t time = out_.last_time;
  // A thread that logs is on a CPU. But the recorder adds two of these itself, as a thread ends,
  // and a message belongs in the loop that has tested for it.
  if (!is_paused_ && id_at(event) != id_of("spark_counters") && id_at(event) != id_of("mpi_done") &&
      id_at(event) != id_of("events_lost"))
    resume(time);
  switch (id_at(event)) {
  case id_of("slow_call"): return false;
  case id_of("wait_site"):
    site_offset_ = out_.events.size();
    next_site_ = field_at<"wait_site", "site">(event);
    return running() != 0;
  case id_of("context_stop"): return keeps_stop(event);
  case id_of("context_run"): {
    const std::uint32_t context = field_at<"context_run", "context">(event);
    if (running() == context) return false;
    if (running() != 0) stop(time, {.source = eventlog::evidence::hook});
    out_.state.set_running_context(context);
    has_run_ = true;
    stopped_.is_ours = false;
    return true;
  }
  // The sleeper may have run meanwhile.
  case id_of("context_wake"): return !is_late;
  case id_of("context_create"): return field_at<"context_create", "context">(event) != context_;
  case id_of("context_release"): return field_at<"context_release", "context">(event) != context_;
  case id_of("gc_begin"):
  case id_of("gc_end"):
    out_.state.set(trace::mark::in_gc, id_at(event) == id_of("gc_begin"));
    return true;
  case id_of("spark_counters"): take_spark_counters(event); return false;
  case id_of("grain"):
    grain_ = field_at<"grain", "duration_ns">(event);
    out_.is_folded = true;
    return true;
  case id_of("lock_release"): note_release(event); return true;
  default: return true;
  }
}

bool row::keeps_stop(const char* event) {
  const std::uint32_t context = field_at<"context_stop", "context">(event);
  const stop_cause why{
      static_cast<eventlog::stop_status>(field_at<"context_stop", "status">(event)),
      static_cast<eventlog::stop_detail>(field_at<"context_stop", "detail">(event)),
      eventlog::evidence::hook, std::exchange(next_site_, 0)};
  const std::size_t offset = std::exchange(site_offset_, std::nullopt).value_or(out_.events.size());
  // After a pause, the engine runs its context itself.
  if (context == stopped_.context) stopped_.is_ours = false;
  // The thread goes on until the history says that it has ended.
  if (context != running() ||
      (context == context_ && why.status == eventlog::stop_status::finished))
    return false;
  stopped_ = {context, out_.last_time, why, offset};
  out_.state.set_running_context(0);
  return true;
}

/// A row's totals go on from one thread to the next, whichever buffers those have.
void row::take_spark_counters(const char* event) {
  using trace::spark_totals;
  const spark_totals now{
      field_at<"spark_counters", "created">(event), field_at<"spark_counters", "overflowed">(event),
      field_at<"spark_counters", "converted">(event), field_at<"spark_counters", "fizzled">(event),
      field_at<"spark_counters", "remaining">(event)};
  const spark_totals before = std::exchange(sparks_of_stream_, now).value_or(now);
  if (now == before) return;
  for (const auto fate : {&spark_totals::created, &spark_totals::overflowed,
                          &spark_totals::converted, &spark_totals::fizzled})
    sparks_.*fate += now.*fate - std::min(before.*fate, now.*fate);
  sparks_.remaining = now.remaining;
  put_spark_counters(0);
}

void row::note_release(const char* event) {
  const std::uint64_t now = out_.last_time;
  const std::uint64_t since = now - std::min(field_at<"lock_release", "held_ns">(event), now);
  for (; !sample_times_.empty() && sample_times_.back() > since; sample_times_.pop_back())
    eventlog::append<"lock_sample">(lock_samples, sample_times_.back() - 1, number_,
                                    field_at<"lock_release", "lock">(event));
}

} // namespace tscope::recorder

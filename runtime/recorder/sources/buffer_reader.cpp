#include "recorder/sources/buffer_reader.hpp"

#include "format/append.hpp"
#include "recorder/threads/hook_stream.hpp"
#include "trace/shared/account_event.hpp"
#include "trace/shared/shared_state.hpp"

namespace tscope::recorder {
namespace {

using eventlog::id_of;
using trace::field_at;
using trace::tracer;

/// An engine stamps an effect after its cause, and so may run ahead of the clock.
constexpr std::uint64_t longest_lead_ns = 10'000'000;

/// The fields of an event of variable size come two bytes later.
template <eventlog::literal Name, eventlog::literal Field> auto late_field_at(const char* event) {
  return field_at<Name, Field>(event + eventlog::variable_prefix_size -
                               eventlog::event_prefix_size);
}

template <eventlog::literal Name> std::string_view text_in(const char* event, std::size_t size) {
  return std::string_view(event, size).substr(eventlog::size_of<Name>, trace::thread_name_limit);
}

kernel::thread_account account_in(const char* event, std::size_t size) {
  return {.cpu = late_field_at<"thread_account", "cpu_ns">(event),
          .in_kernel = late_field_at<"thread_account", "kernel_ns">(event),
          .runnable = late_field_at<"thread_account", "runnable_ns">(event),
          .page_faults = late_field_at<"thread_account", "page_faults">(event),
          .blocks = late_field_at<"thread_account", "blocks">(event),
          .preemptions = late_field_at<"thread_account", "preemptions">(event),
          .is_running = true,
          .name = fixed_text<15>() << text_in<"thread_account">(event, size)};
}

} // namespace

/// False if the engine has overwritten it.
bool buffer_reader::copy_chunk() {
  const trace::settings& wanted = owner_->wanted;
  trace::chunk& source = source_->chunk_of(turn_, wanted);
  const trace::mark published{source.mark_bits.load(std::memory_order_acquire)};
  // Only the first chunk needs what a ring's engine says again at the start of each.
  const std::uint32_t start = has_copied_ ? std::max(copied_, source.reminders_size) : copied_;
  const std::uint32_t end =
      std::min(published.size(), wanted.chunk_size - std::uint32_t{sizeof(trace::chunk)});
  piece fresh{start < end ? std::string(source.events() + start, end - start) : "",
              source_->notices_until.load(std::memory_order_relaxed) >
                  trace::channel::position_of(turn_, start),
              source.lost_before};
  std::atomic_thread_fence(std::memory_order_acquire);
  if (source_->turns_begun - turn_ > wanted.chunk_count) return false;
  is_sealed_ = published.has(trace::mark::sealed);
  if (fresh.events.size() < eventlog::event_prefix_size) return true;
  if (!has_copied_ && turn_ != 0)
    whole_from_ = std::min(trace::time_at(fresh.events.data()), tracer.now()) + 1;
  has_copied_ = true;
  copied_ = end;
  pieces_.push_back(std::move(fresh));
  return true;
}

void buffer_reader::copy() {
  const std::uint32_t count = owner_->wanted.chunk_count;
  // First, since the engine logs a slow call before it takes its note away.
  const std::optional<trace::blocking_call> call = source_->call.read(tracer.time);
  const std::uint64_t now = tracer.now();
  call_ =
      call ? std::optional(dated_call{*call, now - std::min(call->duration, now)}) : std::nullopt;
  // Oldest first, since copying is mostly faster than a ring's engine that comes behind it.
  std::uint64_t done = source_->turns_done;
  for (std::uint64_t lead = 0, attempts = 0; turn_ < done && attempts < 16 * count; ++attempts) {
    if (!copy_chunk()) {
      // Each time that the engine overtakes the copy, that starts again further ahead of it.
      done = source_->turns_done;
      turn_ = std::min(source_->turns_begun - count + lead, done - 1);
      lead = std::min<std::uint64_t>(2 * lead + 1, count);
      copied_ = 0;
      has_copied_ = false;
      pieces_.clear();
    } else if (is_sealed_) {
      ++turn_;
      copied_ = 0;
    } else {
      break;
    }
  }
  if (owner_->wanted.overwrite_when_full || source_->turns_read.exchange(turn_) == turn_) return;
  if (source_->starved.exchange(0) != 0) shared_futex_wake_all(&source_->starved);
}

void buffer_reader::take_facts(facts& into, std::uint64_t& streams) {
  for (piece& each : std::exchange(pieces_, {})) {
    add_loss(each.lost_before, trace::time_at(each.events.data()), into);
    if (each.has_notices)
      take_notices(each, into, streams);
    else
      add_events(std::move(each.events), into);
  }
  if (stream_ != 0 && (call_ || has_told_of_call_))
    into.push_back({0, owner_->id, thread_, in_call{stream_, call_}});
  has_told_of_call_ = call_.has_value();
  add_spins(into);
}

/// A loop that goes on is told in pieces, one for each pass.
void buffer_reader::add_spins(facts& into) {
  trace::spin_notes& notes = source_->spins;
  const std::uint64_t finished = notes.finished.load(std::memory_order_acquire);
  const std::uint64_t unread = std::min<std::uint64_t>(
      finished - std::exchange(next_spin_, finished), notes.slots.size() - 2);
  const auto time_of = [line = tracer.time.current_line(), zero = tracer.origin.load()](
                           std::uint64_t ticks) { return std::max(line.at(ticks), zero) - zero; };
  for (std::uint64_t left = unread + 1; left-- != 0;) {
    trace::spin_notes::loop& each = notes.at(finished - left);
    const std::uint32_t site = each.site.load(std::memory_order_acquire);
    if (site == 0) continue;
    const std::uint64_t from = std::max(time_of(each.began.load()), spins_told_until_);
    const std::uint64_t to = std::min(time_of(each.last.load()), tracer.now());
    // The same end may give another time once the clock has been refined.
    if (to < from + trace::shortest_wait_ns / trace::rounds_in_shortest_spin) continue;
    into.push_back({from, owner_->id, each.thread.load(), spun{site - 1}});
    into.push_back({spins_told_until_ = to, owner_->id, each.thread.load(), spun{}});
  }
}

void buffer_reader::add_events(std::string events, facts& into) const {
  if (stream_ != 0 && !events.empty())
    into.push_back(
        {tracer.now() + longest_lead_ns, owner_->id, thread_, logged{stream_, std::move(events)}});
}

void buffer_reader::add_loss(std::uint64_t lost, std::uint64_t time, facts& into) {
  // What a ring lost before its events start does not matter.
  if (!lost_) lost_ = whole_from_ != 0 ? lost : 0;
  if (lost <= lost_ || stream_ == 0) return;
  std::string event;
  eventlog::append<"events_lost">(event, std::min(time, tracer.now()),
                                  lost - *std::exchange(lost_, lost));
  add_events(std::move(event), into);
}

void buffer_reader::take_notices(piece& from, facts& into, std::uint64_t& streams) {
  const char* const end = from.events.data() + from.events.size();
  const char* untaken = from.events.data();
  std::size_t size = 0;
  for (const char* event = untaken; (size = checked_size(event, end)) != 0; event += size) {
    if (trace::id_at(event) == id_of("thread_create") ||
        trace::id_at(event) == id_of("engine_delete"))
      add_events({std::exchange(untaken, event), event}, into);
    take_notice(event, size, into, streams);
  }
  add_events({untaken, end}, into);
}

void buffer_reader::take_notice(const char* event, std::size_t size, facts& into,
                                std::uint64_t& streams) {
  const auto time = [event] { return std::min(trace::time_at(event), tracer.now()); };
  const auto add = [&](auto what) {
    into.push_back({time(), owner_->id, thread_, std::move(what)});
  };
  switch (trace::id_at(event)) {
  case id_of("thread_create"):
    end_stream(into, time());
    thread_ = static_cast<pid_t>(field_at<"thread_create", "tid">(event));
    break;
  case id_of("thread_begin"):
    if (stream_ != 0 || thread_ <= 0) break;
    if (const auto creator = static_cast<pid_t>(field_at<"thread_begin", "creator">(event)))
      into.push_back({std::min(field_at<"thread_begin", "created_at">(event), time()), owner_->id,
                      thread_, began{owner_->id, creator}});
    stream_ = ++streams;
    add(attached{stream_, owner_->process, number_,
                 field_at<"thread_begin", "has_context">(event) != 0});
    break;
  case id_of("thread_name"):
    if (size >= eventlog::size_of<"thread_name">)
      into.push_back({time(), owner_->id,
                      static_cast<pid_t>(late_field_at<"thread_name", "tid">(event)),
                      renamed{renamed::source::thread_name,
                              std::string(text_in<"thread_name">(event, size))}});
    break;
  case id_of("thread_account"):
    if (size < eventlog::size_of<"thread_account">) break;
    add(account_read{account_in(event, size)});
    has_thread_ended_ = late_field_at<"thread_account", "state">(event) ==
                        static_cast<std::uint8_t>(eventlog::account_state::ended);
    break;
  case id_of("engine_delete"): end_stream(into, time()); break;
  case id_of("child_wait"): add(began_waiting{}); break;
  case id_of("child_reaped"):
    add(waited{static_cast<pid_t>(field_at<"child_reaped", "pid">(event)),
               {field_at<"child_reaped", "cpu_ns">(event),
                field_at<"child_reaped", "kernel_ns">(event),
                field_at<"child_reaped", "page_faults">(event)}});
    break;
  case id_of("channel_signal"):
    into.push_back(
        {time() - std::min(field_at<"channel_signal", "ago_ns">(event), time()), owner_->id,
         thread_,
         signalled{field_at<"channel_signal", "channel">(event),
                   static_cast<signal_kind>(field_at<"channel_signal", "kind">(event))}});
    break;
  case id_of("channel_wait"):
    add(woken_on{field_at<"channel_wait", "channel">(event),
                 time() - std::min(field_at<"channel_wait", "duration_ns">(event), time())});
    break;
  case id_of("process_exit"): add(about_to_exit{}); break;
  default: break;
  }
}

void buffer_reader::end_stream(facts& into, std::uint64_t time) {
  if (stream_ == 0) return;
  into.push_back({time, owner_->id, thread_, detached{std::exchange(stream_, 0)}});
  if (std::exchange(has_thread_ended_, false)) into.push_back({time, owner_->id, thread_, ended{}});
}

void buffer_reader::finish(facts& into, std::uint64_t time) {
  const std::uint64_t last = std::min(source_->last_time.load(), tracer.now());
  add_loss(source_->lost, last, into);
  std::array<char, eventlog::size_of<"spark_counters">> room{};
  add_events({room.data(), source_->sparks.totals().encode(room.data(), last)}, into);
  end_stream(into, time);
}

} // namespace tscope::recorder

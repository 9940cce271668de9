// The events that a thread's hooks have logged, and that its row has yet to take.
#pragma once

#include "recorder/threads/facts.hpp"
#include "trace/fold/own_events.hpp"

#include <deque>

namespace tscope::recorder {

/// The size of the event at the front. It is 0 unless that is whole, and of a kind that engines
/// log.
inline std::size_t checked_size(const char* event, const char* end) {
  static constexpr auto is_known = [] {
    std::array<bool, eventlog::kind_count + 1> by_id{};
    for (const eventlog::event_type& type : eventlog::schema::written)
      by_id[type.id()] = type.id() != eventlog::id_of("block");
    return by_id;
  }();
  const auto left = static_cast<std::size_t>(end - event);
  if (left < eventlog::event_prefix_size || !is_known[eventlog::index_of_kind(trace::id_at(event))])
    return 0;
  const std::size_t fixed = trace::payload_sizes[trace::id_at(event)];
  if (fixed == eventlog::variable_size && left < eventlog::variable_prefix_size) return 0;
  const std::size_t size = trace::size_at(event);
  return size <= left ? size : 0;
}

struct hook_stream {
  struct piece {
    std::string events;
    /// No event of it is later.
    std::uint64_t read_at;
  };

  /// Its process is null until that is known.
  attached of{};
  std::deque<piece> pieces;
  /// How much of the first has been taken.
  std::size_t taken = 0;
  /// What the thread was in, after all of those.
  std::optional<dated_call> open_call;

  /// The first that is not taken, or null.
  [[nodiscard]] const char* next_event() const {
    const bool has_event =
        !pieces.empty() && pieces.front().events.size() - taken >= eventlog::event_prefix_size;
    return has_event ? pieces.front().events.data() + taken : nullptr;
  }

  /// It is the latest that there is, if no event has come.
  [[nodiscard]] std::uint64_t next_time() const {
    return next_event() != nullptr ? trace::time_at(next_event()) : ~std::uint64_t{0};
  }

  /// Whether the wait that the thread is in does.
  [[nodiscard]] bool times_out() const {
    return next_event() != nullptr && trace::id_at(next_event()) == eventlog::id_of("wait_timeout");
  }

  /// The call that may block, and that the thread is in after the events taken so far.
  [[nodiscard]] std::optional<dated_call> next_call() const {
    using trace::field_at;
    if (pieces.empty()) return open_call;
    const std::string& events = pieces.front().events;
    const char* const end = events.data() + events.size();
    const char* event = events.data() + taken;
    // An engine may log those ahead of any event.
    while (checked_size(event, end) != 0 &&
           trace::id_at(event) == eventlog::id_of("spark_counters"))
      event += trace::size_at(event);
    if (checked_size(event, end) == 0 || trace::id_at(event) != eventlog::id_of("slow_call"))
      return std::nullopt;
    return call_in(event);
  }

  static dated_call call_in(const char* event) {
    using trace::field_at;
    const std::uint64_t duration = field_at<"slow_call", "duration_ns">(event);
    return {{duration, field_at<"slow_call", "site">(event),
             static_cast<eventlog::stop_status>(field_at<"slow_call", "status">(event)),
             static_cast<eventlog::stop_detail>(field_at<"slow_call", "detail">(event))},
            trace::time_at(event) - std::min(duration, trace::time_at(event))};
  }
};

} // namespace tscope::recorder

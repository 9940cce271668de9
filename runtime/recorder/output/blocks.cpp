#include "recorder/output/blocks.hpp"

#include "text/utf8.hpp"
#include "trace/output/preamble.hpp"

namespace tscope::recorder {

using eventlog::append;
using eventlog::no_engine;

void add_block(std::string& log, std::uint16_t engine, std::uint64_t end, std::string_view events) {
  if (events.empty()) return;
  std::array<char, eventlog::block_marker_size> marker{};
  eventlog::encode_block_marker(marker.data(), engine, trace::time_at(events.data()), end,
                                events.size());
  log.append(marker.data(), marker.size()).append(events);
}

std::string opening_of_log() {
  std::string log(eventlog::header_size(eventlog::own_declarations()), '\0');
  eventlog::encode_header(log.data(), eventlog::own_declarations());
  static std::array<char, std::size_t{256} << 10U> room;
  add_block(log, no_engine, 0,
            {room.data(), trace::encode_preamble(room.data(), 0, trace::tracer)});
  return log;
}

std::string ending_of_log(std::uint64_t time, std::string_view reason) {
  std::string log;
  std::array<char, 1024> room{};
  add_block(log, no_engine, time,
            {room.data(), trace::encode_postamble(room.data(), time, trace::tracer, reason)});
  return log;
}

std::string job_events::take(job_threads& threads, bool with_samples) {
  std::string events;
  if (threads.history.processes() > 1 && !std::exchange(is_tree_, true))
    append<"process_tree">(events, 0);
  for (row& each : threads.rows.all())
    if (const std::string found = std::exchange(each.lock_samples, {}); with_samples)
      events += found;
  for (placed_sample& each : threads.rows.take_samples())
    if (with_samples) samples_.push_back(std::move(each));
  for (; !samples_.empty() && samples_.front().stack->is_named; samples_.pop_front())
    add_sample(samples_.front(), events);
  return events;
}

void job_events::add_sample(const placed_sample& each, std::string& events) {
  constexpr std::size_t longest_variable = 120;
  const sampled_stack& stack = *each.stack;
  if (stack.is_in_kernel) append<"kernel_sample">(events, each.time, each.row);
  if (each.held_lock != 0) append<"lock_sample">(events, each.time, each.row, each.held_lock);
  if (const auto& [use, place, size, storage, variable] = stack.doing;
      use != eventlog::sample_use::none)
    append<"sample_use">(events, each.time, each.row, use, place, size, storage,
                         eventlog::mended_text(variable, longest_variable));
  std::string ids(1 + 4 * stack.centres.size(), static_cast<char>(stack.centres.size()));
  for (std::size_t depth = 0; depth < stack.centres.size(); ++depth)
    eventlog::store<4>(&ids[1 + 4 * depth], stack.centres[depth]);
  // GHC's event has no weight, so it is repeated.
  for (std::uint64_t count = 0; count < stack.weight; ++count)
    append<"time_sample">(events, each.time, each.row, ++ticks_, ids);
}

std::string job_events::take_counters(const std::map<std::uint32_t, std::uint64_t>& totals,
                                      std::uint64_t time) {
  std::string events;
  for (const auto& [site, total] : totals)
    if (std::exchange(counters_[site], total) != total)
      append<"counter">(events, time, site, total);
  return events;
}

} // namespace tscope::recorder

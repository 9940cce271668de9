#include "recorder/unseen_threads.hpp"

#include "format/append.hpp"
#include "recorder/run_splitter.hpp"
#include "trace/shared/closing_events.hpp"

namespace tscope::recorder {
namespace {

using namespace trace;
using eventlog::append;
using eventlog::stop_detail;
using eventlog::stop_status;

/// Above those of the real engines.
std::uint64_t task_of(std::uint32_t context) {
  return std::uint64_t{1} << 40U | context;
}

} // namespace

void unseen_threads::look_at(std::span<const account_log::thread> alive) {
  // A thread that is about to become an engine has mostly used less, and does not sleep first.
  constexpr std::uint64_t more_than_a_start = 1'000'000;
  // In this order, since a thread is among the detached before its engine forgets it.
  std::unordered_set<pid_t> real;
  for (const auto& each : channels)
    if (const channel* engine = each) real.insert(engine->thread);
  real.insert(tracer.detached_threads.begin(), tracer.detached_threads.end());

  std::unordered_map<pid_t, const account_log::thread*> by_id;
  for (const account_log::thread& each : alive) by_id[each.id] = &each;
  for (auto& [number, its] : rows_) {
    const auto found = by_id.find(its.thread);
    // A program's first thread takes its name at the exec, and others once they run.
    if (found != by_id.end() && found->second->account.name.view() != its.name) {
      its.name = found->second->account.name.view();
      its.is_renamed = true;
    }
    its.has_ended = its.has_ended || found == by_id.end() || real.contains(its.thread);
    if (!its.has_ended) its.seen_at = found->second->read_at;
  }
  engines_.merge(real);
  std::erase_if(engines_, [&](pid_t thread) { return !by_id.contains(thread); });

  const std::unordered_set<pid_t> earlier = std::exchange(strangers_, {});
  for (const account_log::thread& each : alive) {
    if (engines_.contains(each.id) || each.is_of_tracer()) continue;
    if (earlier.contains(each.id))
      adopt(each);
    else if (each.account.cpu >= more_than_a_start || each.is_idle)
      strangers_.insert(each.id);
  }
}

void unseen_threads::adopt(const account_log::thread& stranger) {
  const std::uint64_t lived = stranger.account.cpu + stranger.account.runnable;
  const std::uint64_t born = stranger.first_read_at - std::min(lived, stranger.first_read_at);
  const std::optional<std::uint16_t> number = take_number(born);
  if (!number) return;
  engines_.insert(stranger.id);
  ++count_;
  std::atomic_ref(latest_threads_[*number]).store(stranger.id);
  rows_[*number] = {.thread = stranger.id,
                    .name = std::string(stranger.account.name.view()),
                    .written_until = born,
                    .seen_at = stranger.read_at,
                    .context = static_cast<std::uint32_t>(++tracer.contexts_numbered)};
}

std::optional<std::uint16_t> unseen_threads::number_of(pid_t thread) const {
  for (std::uint16_t number = 0; number < max_engines; ++number)
    if (std::atomic_ref(latest_threads_[number]) == thread) return number;
  return std::nullopt;
}

std::optional<std::uint16_t> unseen_threads::take_number(std::uint64_t from) {
  const auto is_free = [from](const auto& each) { return each.second < from; };
  if (const auto used = std::ranges::find_if(free_numbers_, is_free); used != free_numbers_.end()) {
    const std::uint16_t number = used->first;
    free_numbers_.erase(used);
    return number;
  }
  // The rest are left to the real engines.
  if (rows_.size() + free_numbers_.size() >= max_engines / 2) return std::nullopt;
  for (std::uint16_t number = 0; number < max_engines; ++number) {
    if (tracer.has_channel[number] || tracer.is_taken[number].exchange(true)) continue;
    if (!tracer.has_channel[number]) return number;
    tracer.is_taken[number] = false;
  }
  return std::nullopt;
}

std::string unseen_threads::catch_up(std::uint16_t number, std::uint64_t now, bool is_last) {
  std::string events;
  const auto found = rows_.find(number);
  if (found == rows_.end()) return events;
  row& its = found->second;
  if (!std::exchange(its.has_begun, true)) begin(number, its, events);
  if (std::exchange(its.is_renamed, false))
    append<"context_label">(events, its.written_until, its.context,
                            eventlog::mended_text(its.name, thread_name_limit));

  std::uint64_t end_time = is_last ? now : its.seen_at;
  if (its.has_ended) end_time = times_->end_of(its.thread).value_or(its.seen_at);
  const std::uint64_t until = std::min(end_time, now);
  const auto run_until = [&](std::uint64_t time, blocking_call why) {
    const bool is_gap = why.detail != stop_detail::none;
    if (time <= its.written_until && (its.is_in_gap || !is_gap)) return;
    append<"context_run">(events, its.written_until, its.context);
    its.written_until = std::max(time, its.written_until);
    append<"context_stop">(events, its.written_until, its.context, why.status, why.detail);
    its.is_in_gap = is_gap;
  };
  for (const gap& off : times_->of(its.thread, its.written_until, until)) {
    run_until(off.from, reason_for(off));
    its.written_until = std::max(std::min(off.to, until), its.written_until);
  }
  run_until(until, {0, 0, stop_status::yield, stop_detail::none});
  if (!its.has_ended && !is_last) return events;

  end(number, its, events);
  free_numbers_.emplace_back(number, its.written_until);
  rows_.erase(found);
  return events;
}

void unseen_threads::begin(std::uint16_t number, const row& its, std::string& out) {
  const std::uint64_t time = its.written_until;
  append<"engine_create">(out, time, number);
  for (const std::uint32_t set : {process_set, clock_set})
    append<"set_join">(out, time, set, number);
  // ThreadScope discards the rest of a log in which a live thread id comes twice, as it would if
  // this thread went on to log an event.
  append<"thread_create">(out, time, task_of(its.context), number,
                          static_cast<std::uint64_t>(its.thread) | eventlog::unseen_thread_bit);
  append<"context_create">(out, time, its.context);
  append<"context_label">(out, time, its.context,
                          eventlog::mended_text(its.name, thread_name_limit));
  // So that it is blocked for a known reason until its first run.
  append<"context_run">(out, time, its.context);
  append<"context_stop">(out, time, its.context, stop_status::foreign_call, stop_detail::unknown);
}

void unseen_threads::end(std::uint16_t number, const row& its, std::string& out) {
  const std::uint64_t time = its.written_until;
  append<"context_run">(out, time, its.context);
  append<"context_stop">(out, time, its.context, stop_status::finished, stop_detail::none);
  append<"thread_delete">(out, time, task_of(its.context));
  std::array<char, engine_end_size> room{};
  out.append(room.data(), encode_engine_end(room.data(), time, number, {}, tracer.wanted));
}

} // namespace tscope::recorder

#include "recorder/threads/rows.hpp"

namespace tscope::recorder {
namespace {

/// An engine's ids start with its number, and none has this one.
constexpr std::uint64_t gates_of_processes = std::uint64_t{eventlog::no_engine} << 48U;

} // namespace

void rows::expect(pid_t thread, const attached& hooks) {
  streams_[hooks.stream].of = hooks;
  processes_.try_emplace(hooks.process->serial, hooks.process);
  if (!hooks.has_context) bare_engines_.insert(thread);
}

void rows::add(std::uint64_t time, logged more) {
  if (const auto known = streams_.find(more.stream); known != streams_.end())
    known->second.pieces.push_back({std::move(more.events), time});
}

void rows::add(const in_call& now) {
  if (const auto known = streams_.find(now.stream); known != streams_.end())
    known->second.open_call = now.call;
}

row* rows::row_of(std::uint64_t thread) {
  const auto found = rows_by_thread_.find(static_cast<std::uint32_t>(thread));
  return found != rows_by_thread_.end() ? &rows_[found->second] : nullptr;
}

row_hooks rows::hooks_of(const row& its) {
  if (its.stream == 0) return {};
  hook_stream& stream = streams_.at(its.stream);
  return {&stream, &processes_.at(stream.of.process->serial), &contexts_};
}

void rows::add(const step& next) {
  // Later than every step so far, since a reader orders the rows' events by time alone.
  const std::uint64_t time = last_time_ = std::max(next.time, last_time_ + 1);
  if (next.is == step::kind::begin)
    begin(next, time);
  else if (next.is == step::kind::attach)
    attach(next, time);
  else if (next.is == step::kind::detach)
    detach(next, time);
  else if (row* its = row_of(next.thread))
    add_to(*its, next, time);
}

void rows::add_to(row& its, const step& next, std::uint64_t time) {
  using enum step::kind;
  const row_hooks hooks = hooks_of(its);
  const std::uint64_t gate = gates_of_processes | next.other;
  if (!shows_all_ && next.is != sample && next.is != finish && next.is != pause) return;
  switch (next.is) {
  case label: its.label(hooks, time, std::get<std::string>(next.load)); break;
  case follow: its.is_followed = next.is_so; break;
  case run: its.take_cpu(hooks, time); break;
  case stop: its.leave_cpu(hooks, time, next.why); break;
  case pause: its.pause(hooks, time, next.is_so); break;
  case spin:
    its.spin(hooks, time,
             next.is_so ? std::optional(static_cast<std::uint32_t>(next.other)) : std::nullopt);
    break;
  case wake: {
    const auto& terms = std::get<wake_terms>(next.load);
    if (row* other = row_of(next.other))
      if (const std::uint32_t context = other->sleeper(hooks_of(*other), time, terms))
        its.wake(hooks, time, *other, context, terms.source);
    break;
  }
  case outside_wake: its.wake_from_outside(hooks, time); break;
  case gate_arrive:
  case gate_pass:
  case gate_end:
    its.show_running(hooks, time);
    // The parent's event must come later still.
    last_time_ = std::max(its.last_time(), time);
    if (next.is == gate_arrive) its.put<"gate_arrive">(time, gate);
    if (next.is == gate_pass) its.put<"gate_pass">(time, gate);
    if (next.is == gate_end) its.put<"gate_end">(time, gate);
    break;
  case sample: {
    const auto& stack = std::get<sampled>(next.load).stack;
    const bool holds_lock = stack->held_lock != 0 && hooks.process != nullptr;
    its.advance(hooks, time);
    if (its.note_sample(time))
      samples_.push_back(
          {time, its.number(), holds_lock ? hooks.process->lock(stack->held_lock) : 0, stack});
    break;
  }
  case finish: release(next.thread, time, next.why.detail); break;
  default: break;
  }
}

/// Null if there is no row left.
row* rows::open(const step& first, std::uint64_t time, bool has_context,
                std::uint16_t wanted_number) {
  while (rows_.size() < eventlog::no_engine &&
         (free_rows_.empty() || rows_.size() <= wanted_number)) {
    free_rows_.insert(static_cast<std::uint16_t>(rows_.size()));
    rows_.emplace_back(static_cast<std::uint16_t>(rows_.size()), counts_sparks_);
  }
  if (free_rows_.empty()) return nullptr;
  const std::uint16_t number =
      free_rows_.contains(wanted_number) ? wanted_number : *free_rows_.begin();
  free_rows_.erase(number);
  rows_by_thread_[first.thread] = number;
  row& its = rows_[number];
  // ThreadScope discards the rest of a log in which a thread id comes again within a microsecond.
  if (last_end_.first == first.id) time = std::max(time, last_end_.second + 2000);
  its.is_followed = first.is_so || !shows_all_;
  its.open(time, static_cast<std::uint32_t>(++threads_shown_), first.id,
           has_context ? contexts_.take_one() : 0);
  if (!has_context) return &its;
  row* creator = first.is == step::kind::begin ? row_of(first.other) : nullptr;
  if (creator == nullptr) {
    its.put<"context_create">(time, its.context());
  } else {
    creator->create(hooks_of(*creator), time, its.context());
    its.come_after(creator->last_time());
  }
  return &its;
}

void rows::release(std::uint32_t thread, std::uint64_t time, eventlog::stop_detail how) {
  row& its = *row_of(thread);
  its.close(hooks_of(its), time, how);
  last_end_ = {its.thread(), its.last_time()};
  free_rows_.insert(its.number());
  rows_by_thread_.erase(thread);
}

void rows::begin(const step& first, std::uint64_t time) {
  if (shows_all_ && !bare_engines_.contains(first.id)) open(first, time, true, 0);
}

void rows::attach(const step& first, std::uint64_t time) {
  const auto known = streams_.find(first.other);
  if (known == streams_.end()) return;
  const attached& hooks = known->second.of;
  if (const auto bare = bare_engines_.find(first.id);
      bare != bare_engines_.end() && !hooks.has_context)
    bare_engines_.erase(bare);
  row* its = row_of(first.thread);
  if (its != nullptr && hooks.has_context && its->context() == 0) release(first.thread, time);
  // A program may know its engines' numbers.
  its = row_of(first.thread);
  if (its == nullptr) its = open(first, time, hooks.has_context, shows_all_ ? 0 : hooks.buffer);
  if (its == nullptr) return;
  its->detach(hooks_of(*its), time);
  its->attach(time, hooks.has_context);
  its->stream = first.other;
  hooks_of(*its).process->note_tenant(hooks.buffer, first.time, its->number(), its->context());
}

void rows::detach(const step& last, std::uint64_t time) {
  if (row* its = row_of(last.thread); its != nullptr && its->stream == last.other) {
    its->detach(hooks_of(*its), time);
    if (its->context() == 0) release(last.thread, time);
  }
  streams_.erase(last.other);
}

void rows::advance(std::uint64_t time) {
  for (const auto& [thread, number] : rows_by_thread_)
    rows_[number].advance(hooks_of(rows_[number]), time);
  for (auto& [serial, each] : processes_) each.forget_earlier_tenants();
  std::erase_if(processes_, [](const auto& each) { return each.second.has_ended(); });
}

void rows::restate() {
  for (const auto& [thread, number] : rows_by_thread_) rows_[number].restate();
}

std::uint64_t rows::close(std::uint64_t time) {
  std::uint64_t end = time = std::max(time, last_time_ + 1);
  for (const auto& [thread, number] : std::exchange(rows_by_thread_, {}))
    rows_[number].close(hooks_of(rows_[number]), time, std::nullopt);
  for (const row& each : rows_) end = std::max(each.last_time(), end);
  return end;
}

std::size_t rows::backlog() const {
  std::size_t size = 0;
  for (const auto& [id, stream] : streams_)
    for (const hook_stream::piece& each : stream.pieces) size += each.events.size();
  return size;
}

} // namespace tscope::recorder

#include "trace/output/account_log.hpp"

#include "support/pages.hpp"
#include "support/service_thread.hpp"

namespace tscope::trace {

bool account_log::thread::is_of_tracer() const {
  return account.name.view() == flusher_name || account.name.view() == accountant_name;
}

void account_log::begin(const shared_state& state) {
  constexpr std::size_t lists_size = 2 * max_threads * sizeof(thread);
  // A place in the list has two events at most, and so has the process.
  constexpr std::size_t events_size = 2 * (max_threads + 1) * account_event_size;
  if (events_ == nullptr) {
    char* const pages = map_pages(lists_size + events_size);
    if (pages == nullptr) return;
    known_ = {reinterpret_cast<thread*>(pages), 0};
    spare_ = known_.data() + max_threads;
    events_ = pages + lists_size;
  }
  state_ = &state;
  cpus_ = cpu_mask::inherited();
  quota_ = kernel::cpu_quota::find();
  known_ = known_.first(0);
  own_cpu_time_ = 0;
  children_.begin(state.process);
  read();
  const auto thousandths = static_cast<std::uint32_t>(quota_ ? 1000 * quota_->cpus() : 0);
  events_end_ = eventlog::encode<"cpus">(events_end_, 0, cpus_.count(), thousandths,
                                         kernel::timer_tick(), false, false);
}

void account_log::read(std::optional<std::uint64_t> end) {
  if (events_ == nullptr) return;
  const std::uint64_t cost_before = system_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
  const auto now = [&] { return std::min(state_->now(), end.value_or(~std::uint64_t{0})); };
  events_end_ = events_;
  std::span<thread> unseen = known_;
  std::size_t count = 0;
  kernel::thread_list alive(state_->process);
  for (auto id = alive.next(); id && count < max_threads; id = alive.next()) {
    // The order stays, so those that it passes over have ended.
    const auto found = std::ranges::find(unseen, *id, &thread::id);
    const thread before = found != unseen.end() ? *found : thread{.id = *id, .account = {}};
    thread after = before;
    // Stamped first. If we are preempted here, an old reading must not follow the thread's own
    // last.
    after.read_at = now();
    if (!alive.update(*id, after.account)) continue;
    if (found != unseen.end()) {
      for (const thread& gone : std::span(unseen.begin(), found)) note_end(gone);
      unseen = {found + 1, unseen.end()};
    }
    note_reading(before, after);
    spare_[count++] = after;
  }
  for (const thread& gone : unseen) note_end(gone);
  spare_ = std::exchange(known_, {spare_, count}).data();

  const kernel::unused_time unused = kernel::unused_time_of(cpus_);
  if (const auto cpu_time = count != 0 ? kernel::cpu_time_of(state_->process) : std::nullopt)
    events_end_ = eventlog::encode<"process_account">(
        events_end_, now(), state_->process, *cpu_time - std::min(own_cpu_time_, *cpu_time),
        own_cpu_time_, unused.idle, quota_ ? quota_->throttled_ns() : 0, false, unused.stolen);
  if (end) {
    children_.read();
    if (children_.used() != 0)
      events_end_ = eventlog::encode<"children_cpu">(events_end_, now(), children_.used());
  }

  constexpr std::uint64_t least_interval = 20'000'000;
  constexpr std::uint64_t most_interval = 1'000'000'000;
  const std::uint64_t cost = system_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - cost_before;
  due_at_ = now() + std::clamp(100 * cost, least_interval, most_interval);
}

void account_log::note_reading(const thread& before, thread& after) {
  if (after.is_of_tracer()) {
    own_cpu_time_ += after.account.cpu - std::min(before.account.cpu, after.account.cpu);
    return;
  }
  after.is_idle =
      before.read_at != 0 && after.account.cpu == before.account.cpu && !after.account.is_running;
  if (after.is_idle) return;
  // A reader draws straight lines between readings.
  if (before.is_idle) add_event(before);
  add_event(after);
}

void account_log::note_end(const thread& gone) {
  if (!gone.is_of_tracer()) add_event(gone, true);
}

void account_log::add_event(const thread& known, bool has_ended) {
  events_end_ = encode_account(events_end_, known.read_at, state_->process, known.id, known.account,
                               has_ended);
}

} // namespace tscope::trace

#include "recorder/kernel_feed.hpp"

#include "format/append.hpp"
#include "kernel/refusal.hpp"
#include "support/supervisor.hpp"

namespace tscope::recorder {
using trace::tracer;

gap_writer::gap_writer(off_cpu_times& times, unseen_threads& unseen)
    : unseen_(&unseen), splitters_(trace::max_engines, run_splitter(times)) {}

std::string_view gap_writer::amend(std::uint16_t engine, std::string_view events) {
  if (!is_recorded_) return events;
  return splitters_[engine].amend(events, trace::channels[engine].load()->last_time,
                                  taken_.emplace_back());
}

std::string_view gap_writer::catch_up(std::uint16_t engine, trace::mark& state, std::uint64_t now,
                                      bool is_last) {
  if (!is_recorded_) return {};
  // An engine that has made no call since a pause has yet to stop its run there.
  const trace::channel* source = trace::channels[engine];
  if (tracer.pauses != 0 && source != nullptr && source->last_time < tracer.paused_at)
    now = std::min(now, tracer.paused_at.load());
  std::string events;
  if (source == nullptr)
    events = unseen_->catch_up(engine, now, is_last);
  else if (is_last)
    events = splitters_[engine].finish(*source, now, state);
  else
    events = splitters_[engine].catch_up(*source, now);
  return events.empty() ? std::string_view() : taken_.emplace_back(std::move(events));
}

kernel_feed::kernel_feed() {
  if (is_recorded() && tracer.wanted.wants_switches && !times_.follow_switches(tracer.process))
    kernel::warn_of_refused_switches(errno);
  // The kernel can take 15 ms over that. The host has only waited, so its run starts here.
  if (!tracer.is_open()) tracer.origin = tracer.time.now();
  accounts_.begin(tracer, times_.has_switches());
}

void kernel_feed::read_accounts(std::optional<std::uint64_t> end) {
  if (!end && !accounts_.is_due(tracer.now())) return;
  std::vector<pid_t> before;
  for (const auto& each : accounts_.threads()) before.push_back(each.id);
  // After an exec, the same pid is another program's.
  if (is_host_gone_) {
    accounts_.end_all();
    return;
  }
  accounts_.read(end);
  if (!is_recorded()) return;
  if (!times_.has_switches()) note_sleepers(before);
  unseen_.look_at(accounts_.threads());
}

void kernel_feed::note_sleepers(const std::vector<pid_t>& before) {
  std::unordered_set<pid_t> gone(before.begin(), before.end());
  for (const trace::account_log::thread& each : accounts_.threads()) {
    gone.erase(each.id);
    if (each.is_idle)
      times_.note_asleep(each.id, each.changed_at, each.read_at);
    else
      times_.note_awake(each.id);
  }
  for (const pid_t each : gone) times_.note_end(each);
}

std::string_view kernel_feed::take_accounts() {
  taken_accounts_ = accounts_.take_events();
  // A ring is meant to drop what is old.
  const std::uint64_t losses =
      times_.lost_switches() + (tracer.is_ring ? 0 : 2 * times_.dropped_gaps());
  if (losses != losses_written_)
    eventlog::append<"switches_lost">(taken_accounts_, tracer.now(),
                                      losses - std::exchange(losses_written_, losses));
  return taken_accounts_;
}

std::string_view kernel_feed::amend(std::uint16_t engine, std::string_view events) {
  const std::string_view amended = gaps_.amend(engine, events);
  unseen_.note_engine(gaps_.splitter_of(engine).thread());
  return amended;
}

std::string_view kernel_feed::catch_up(std::uint16_t engine, trace::mark& state, std::uint64_t now,
                                       bool is_last) {
  const std::string_view events = gaps_.catch_up(engine, state, now, is_last);
  const run_splitter& splitter = gaps_.splitter_of(engine);
  if (splitter.thread() != 0) times_.forget(splitter.thread(), splitter.done_until());
  return events;
}

} // namespace tscope::recorder

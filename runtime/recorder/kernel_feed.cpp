#include "recorder/kernel_feed.hpp"

#include "format/append.hpp"
#include "kernel/words.hpp"
#include "support/supervisor.hpp"
#include "support/warn.hpp"

namespace tscope::recorder {
namespace {

using trace::tracer;

std::string_view how_to_allow_switches(int error) {
  std::array<char, 16> text{};
  if (kernel::number_in(read_small_file("/proc/sys/kernel/perf_event_paranoid", text)) > 2)
    return "Allow them with: sudo sysctl kernel.perf_event_paranoid=2";
  if (error == ENOMEM) return "Allow them by raising ulimit -l, or kernel.perf_event_mlock_kb";
  if (error == EMFILE) return "Allow them by raising ulimit -n";
  return "In a container, allow perf_event_open, as Docker's --cap-add PERFMON does";
}

} // namespace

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

kernel_feed::kernel_feed(host kind) {
  if (is_recorded() && tracer.wanted.wants_switches && !times_.follow_switches(tracer.process)) {
    const int error = errno;
    warn("the kernel refuses its switch records (", describe_error(error),
         "), so work comes from totals every 50 ms, and preempted threads show as running. ",
         how_to_allow_switches(error), ". TSCOPE_SWITCHES=off silences this");
  }
  // The kernel can take 15 ms over that. The host has only waited, so its run starts here.
  if (!tracer.is_open()) tracer.origin = tracer.time.now();
  accounts_.begin(tracer, times_.has_switches());
  if (kind != host::observed) return;
  // No switch tells of those that are asleep already.
  for (const trace::account_log::thread& each : accounts_.threads())
    if (!each.account.is_running) times_.note_asleep(each.id, 0, each.read_at);
  unseen_.take_every_thread();
  unseen_.look_at(accounts_.threads());
  note_gap("the reasons, sites and wakers of waits, and threads that live for under 20 ms, since "
           "only the kernel was asked. Spinning counts as work");
}

void kernel_feed::note_gap(std::string_view what) {
  warn("the log lacks ", what);
  eventlog::append<"marker">(gaps_to_write_, 0, std::string(eventlog::gap_marker).append(what));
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
  accounts_.read(end.value_or(~std::uint64_t{0}));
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
  taken_accounts_ = std::exchange(gaps_to_write_, {}).append(accounts_.take_events());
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

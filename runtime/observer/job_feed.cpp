#include "observer/job_feed.hpp"

#include "format/append.hpp"
#include "kernel/refusal.hpp"
#include "support/supervisor.hpp"

namespace tscope::observer {

using eventlog::append;
using trace::tracer;

job_feed::job_feed(bool is_tree)
    : census_(tracer.process, is_tree, recorded_program() == tracer.process),
      followed_{census_.processes(), is_tree}, notes_(is_tree ? tree::map_note_box() : nullptr),
      cpus_(cpu_mask::of_thread(tracer.process)),
      quota_(kernel::cpu_quota::find("", tracer.process)), accounts_(tracer.process, has_switches_),
      history_(steps_, accounts_, is_tree) {
  children_.begin(tracer.process);
  if (has_switches_) census_.rely_on_switches();
  // The kernel can take 15 ms to start its records, and a program that we start has only waited.
  tracer.origin = tracer.time.now();
  zero_ = system_nanoseconds();
  append<"cpus">(process_events_, 0, cpus_.count(),
                 static_cast<std::uint32_t>(quota_ ? 1000 * quota_->cpus() : 0),
                 kernel::timer_tick(), has_switches_, true);
  if (is_tree) append<"process_tree">(process_events_, 0);
  note_gap(std::string("the sites of waits, since ") +
           (notes_ != nullptr ? "a tree is recorded from outside" : "only the kernel was asked") +
           ". Reasons are sampled, wakers are inferred, and spinning counts as work" +
           (has_switches_ ? "" : ". The times of short runs and waits are estimates"));
  read_round();
}

bool job_feed::open_records() {
  if (!tracer.wanted.wants_switches) return false;
  if (records_.open(followed_)) return true;
  kernel::warn_of_refused_switches(errno);
  return false;
}

void job_feed::note_gap(const std::string& what) {
  if (!gaps_.insert(what).second) return;
  warn("the log lacks ", std::string_view(what));
  process_events_ += accounts_.take_events();
  append<"marker">(process_events_, history_.now(), std::string(eventlog::gap_marker) + what);
}

void job_feed::take_note(const tree::note& note) {
  const auto add = [&](auto what) {
    fresh_.push_back({note.time, note.process, note.thread, what});
  };
  switch (note.is) {
  case tree::note::kind::started:
    if (!has_switches_) {
      census_.follow(note.process, note.other);
      fresh_.push_back({note.time - note.used.cpu, note.process, note.thread,
                        began{note.other, 0, thread_state::on_cpu}});
    }
    add(hooked{});
    add(renamed{renamed::source::hook, note.command});
    break;
  case tree::note::kind::waiting: add(began_waiting{}); break;
  case tree::note::kind::waited: add(waited{note.other, note.used}); break;
  case tree::note::kind::exiting: add(about_to_exit{}); break;
  }
}

void job_feed::drain() {
  const std::size_t known = fresh_.size();
  records_.drain(fresh_);
  for (const observation& each : std::span(fresh_).subspan(known)) {
    if (each.process != each.thread) continue;
    if (const auto* start = std::get_if<began>(&each.what))
      census_.follow(each.process, start->creators_process);
    else if (std::holds_alternative<ended>(each.what))
      census_.note_last_record_of(each.process);
  }
  if (notes_ != nullptr)
    notes_->drain([this](const tree::note& note) {
      if (note.process > 0 && note.thread > 0 && note.used.cpu < note.time &&
          note.time <= system_nanoseconds())
        take_note(note);
    });
}

bool job_feed::is_due() const {
  return tracer.now() >= due_at_;
}

/// Rounds may take a hundredth of the time, and a little more at the start, when caches are cold.
void job_feed::plan_next_round(std::uint64_t cost) {
  constexpr std::uint64_t least_interval = 20'000'000;
  constexpr std::uint64_t most_interval = 1'000'000'000;
  constexpr std::uint64_t most_credit = 500'000'000;
  const std::uint64_t now = tracer.now();
  paid_until_ = std::max(paid_until_, now) + 100 * cost;
  due_at_ = std::clamp(paid_until_ - std::min(most_credit, paid_until_), now + least_interval,
                       now + most_interval);
  paid_until_ = std::min(paid_until_, due_at_ + most_credit);
}

void job_feed::gather_round() {
  drain();
  const std::uint64_t cost_before = system_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
  census_.read(fresh_);
  fresh_.push_back({system_nanoseconds(), 0, 0,
                    round_ended{system_nanoseconds(CLOCK_PROCESS_CPUTIME_ID),
                                kernel::idle_time_of(cpus_), quota_ ? quota_->throttled_ns() : 0}});
  plan_next_round(system_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - cost_before);
  drain();
  pass_to_history();

  if (const std::uint64_t lost = records_.rings().lost(); lost != losses_written_) {
    process_events_ += accounts_.take_events();
    append<"switches_lost">(process_events_, history_.now(),
                            lost - std::exchange(losses_written_, lost));
    census_.look_for_processes();
  }
  if (census_.has_lost_a_process())
    note_gap("set-uid programs and their children, which the kernel hides from us");
  if (notes_ != nullptr && notes_->has_lost_any())
    note_gap("some commands and waits for children, which came too fast");
}

void job_feed::pass_to_history() {
  if (!has_switches_) {
    std::ranges::stable_sort(fresh_, {}, &observation::time);
    for (observation& each : std::exchange(fresh_, {})) estimates_.add(std::move(each), fresh_);
  }
  for (observation& each : fresh_) {
    each.time -= std::min(zero_, each.time);
    history_.add(std::move(each));
  }
  fresh_.clear();
}

void job_feed::write_rows(std::uint64_t until) {
  steps_.take_before(until,
                     [this](std::uint64_t time, const step& each) { rows_.add(time, each); });
  if (rows_.lacks_any())
    note_gap("rows for the threads beyond 512 at once, which are only in the totals");
}

void job_feed::read_round() {
  const std::uint64_t began_at = system_nanoseconds() - zero_;
  gather_round();
  history_.advance(last_round_);
  write_rows(round_before_);
  rows_.pause(round_before_);
  round_before_ = std::exchange(last_round_, began_at);
}

std::uint64_t job_feed::finish() {
  gather_round();
  if (notes_ != nullptr) notes_->close();
  const std::uint64_t end = system_nanoseconds() - zero_;
  history_.advance(end);
  write_rows(end);
  rows_.close(end);
  process_events_ += accounts_.take_events();
  children_.read();
  if (!followed_.has_descendants && children_.used() != 0)
    append<"children_cpu">(process_events_, end, children_.used());
  if (const std::size_t left = history_.live_processes();
      left != 0 && !history_.has(tracer.process))
    note_gap("the rest of " + std::to_string(left) + (left == 1 ? " process" : " processes") +
             " that outlived the program");
  return rows_.last_time();
}

std::string_view job_feed::take_accounts() {
  return taken_.emplace_back(std::exchange(process_events_, {}) + accounts_.take_events());
}

std::string_view job_feed::catch_up(std::uint16_t engine, trace::mark& /*state*/,
                                    std::uint64_t /*now*/, bool /*is_last*/) {
  std::string events = rows_.take_events(engine);
  return events.empty() ? std::string_view() : taken_.emplace_back(std::move(events));
}

} // namespace tscope::observer

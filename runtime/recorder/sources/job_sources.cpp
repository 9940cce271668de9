#include "recorder/sources/job_sources.hpp"

#include "format/append.hpp"
#include "recorder/sources/refusal.hpp"
#include "text/utf8.hpp"

namespace tscope::recorder {

using eventlog::append;
using trace::tracer;

constexpr std::string_view hooks_library = "/libtscope-hooks.so";

job_sources::job_sources(const scope& wanted, entrance& door, namer& names, int poller)
    : hooks(door, names),
      kernel_records(poller, tracer.wanted.sample_hz, wanted.has_descendants ? 0 : wanted.root),
      scope_(wanted), names_(&names), sleepers_(names),
      census_(wanted.root, wanted.has_descendants, wanted.adopter),
      quota_(kernel::cpu_quota::find("", wanted.root)) {
  census_.look_for_processes();
  const bool wants_samples = tracer.wanted.sample_hz != 0;
  const bool asks_kernel = wanted.shows_all && tracer.wanted.wants_switches;
  has_kernel_records_ = asks_kernel && kernel_records.start(
                                           [this] {
                                             census_.look_for_processes();
                                             return census_.processes();
                                           },
                                           tracer.wanted.wants_wakers);
  const bool may_have_hooks = wanted.adopter != 0 || !wanted.shows_all;
  const bool signals = wants_samples && wanted.may_signal && may_have_hooks &&
                       (!has_kernel_records_ || kernel_records.lacks_kernel_time());
  has_samples_ = wants_samples && (has_kernel_records_ || signals);
  if (asks_kernel && !has_kernel_records_) {
    const char* const without =
        may_have_hooks ? ". There are no samples either, unless --sample allows our signal"
                       : ". There are no samples either";
    warn_of_refused_perf_events(errno, wants_samples && !has_samples_ ? without : "");
  }
  tracer.wanted_for_job = tracer.wanted;
  if (!signals) tracer.wanted_for_job.sample_hz = 0;
  if (wants_samples && !has_samples_ && wanted.may_signal)
    note_gap("samples, for which the kernel refuses perf events", false);
  if (has_samples_ && has_kernel_records_ && kernel_records.lacks_kernel_time() && !signals)
    note_gap(std::string("samples of time in the kernel, which need ") +
                 (may_have_hooks ? "--sample or " : "") + "kernel.perf_event_paranoid=1",
             false);
  if (!has_samples_ && !wanted.may_signal) tracer.wanted.sample_hz = 0;
  names.code.rely_on_records(kernel_records.follows_all());
}

void job_sources::note_gap(const std::string& what, bool warns) {
  constexpr std::size_t longest_text = 1000;
  if (!gaps_.insert(what).second) return;
  if (warns) warn("the log lacks ", std::string_view(what));
  append<"marker">(next_.of_job, has_begun_ ? tracer.now() : 0,
                   eventlog::mended_text(std::string(eventlog::gap_marker) + what, longest_text));
}

void job_sources::pass_time() {
  names_->code.begin_pass();
  hooks.admit(next_.of_threads);
  read_kernel_records();
  for (const fact& each : next_.of_threads) census_.learn_from(each, kernel_records.follows_all());
  census_.forget_ended([this](pid_t gone) {
    hooks.let_go(gone, 0, next_.of_threads);
    names_->end_process(gone);
  });
  std::erase_if(next_.of_threads, [](const fact& each) {
    const auto* change = std::get_if<followed>(&each.what);
    return change == nullptr || change->is_so;
  });
}

void job_sources::begin_log() {
  has_begun_ = true;
  // The records of a delay have no times, and so no order.
  names_->code.rely_on_records(kernel_records.follows_all());
  cpus_in_log_ = census_.cpus.count();
  children_.begin(scope_.root);
  std::string opening;
  append<"cpus">(opening, 0, cpus_in_log_,
                 static_cast<std::uint32_t>(quota_ ? 1000 * quota_->cpus() : 0),
                 kernel::timer_tick(), has_kernel_records_, scope_.shows_all);
  if (has_samples_)
    append<"time_profile_begin">(opening, 0, std::nano::den / tracer.wanted.sample_hz);
  next_.of_job.insert(0, opening);
  next_.of_threads.insert(next_.of_threads.begin(),
                          {0, 0, 0, followed{kernel_records.follows_all()}});
  next_.of_threads.push_back(
      {0, 0, 0, all_wakers{has_kernel_records_ && kernel_records.has_wakers()}});
  // What was there first comes first.
  census_.look_for_processes();
  read_round();
}

void job_sources::take(code_record& each) {
  if (const auto* fork = std::get_if<code_record::forked>(&each.what)) {
    names_->end_process(each.process);
    names_->code.note_fork(each.process, fork->parent);
  } else if (auto* code = std::get_if<mapped_range>(&each.what)) {
    names_->code.note_mapping(each.process, std::move(*code));
  } else if (auto* sample = std::get_if<thread_snapshot>(&each.what)) {
    if (!has_begun_ || each.time == 0) return;
    const auto stack = std::make_shared<sampled_stack>();
    stack->is_in_kernel = sample->is_in_kernel;
    names_->add_sample(each.process, std::move(*sample), stack);
    next_.of_threads.push_back({each.time, each.process, each.thread, sampled{stack}});
  } else {
    names_->note_exec(each.process);
  }
}

void job_sources::read_kernel_records() {
  const bool followed_all = kernel_records.follows_all();
  perf_harvest fresh = kernel_records.take(next_.time);
  if (fresh.lost != 0 || followed_all != kernel_records.follows_all())
    names_->code.rely_on_records(kernel_records.follows_all());
  for (code_record& each : fresh.of_code) take(each);
  if (fresh.lost != 0) census_.look_for_processes();
  if ((fresh.lost != 0 || census_.has_lost_a_process()) && has_begun_)
    next_.of_threads.push_back({round_at_, 0, 0, all_wakers{false}});
  if (fresh.lost != 0 && has_begun_) append<"switches_lost">(next_.of_job, next_.time, fresh.lost);
  for (fact& each : fresh.of_threads) {
    census_.learn_from(each, followed_all);
    // The census says what there is when the log starts.
    if (each.time != 0 || std::holds_alternative<followed>(each.what))
      next_.of_threads.push_back(std::move(each));
  }
}

/// Rounds may take a hundredth of the time, and a little more at the start, when caches are cold.
void job_sources::plan_next_round(std::uint64_t cost) {
  constexpr std::uint64_t least_interval = 20'000'000;
  constexpr std::uint64_t most_interval = 1'000'000'000;
  constexpr std::uint64_t most_credit = 500'000'000;
  const std::uint64_t now = round_at_ = tracer.now();
  round_cost_ = cost;
  paid_until_ = std::max(paid_until_, now) + 100 * cost;
  due_at_ = std::clamp(paid_until_ - std::min(most_credit, paid_until_), now + least_interval,
                       now + most_interval);
  paid_until_ = std::min(paid_until_, due_at_ + most_credit);
}

/// What we use ourselves would otherwise be idle.
bool job_sources::has_idle_cpu(const round_ended& round, std::uint64_t now) {
  // The kernel counts idle time in hundredths of a second.
  constexpr std::uint64_t long_enough = 60'000'000;
  const std::uint64_t spare = round.unused.idle + round.of_recorder;
  if (spare_time_ != 0 && now < weighed_at_ + long_enough) return has_idle_cpu_;
  has_idle_cpu_ = spare_time_ != 0 && 4 * (spare - spare_time_) > 3 * (now - weighed_at_);
  spare_time_ = spare;
  weighed_at_ = now;
  return has_idle_cpu_;
}

void job_sources::note_lack_of_hooks() {
  note_gap(
      "hooks in programs that are attached to or static, so the sites of waits there are sampled",
      false);
  if (!has_kernel_records_ || !kernel_records.has_wakers())
    note_gap("wakers for most waits in programs without hooks. The kernel names every one for "
             "root, or with CAP_PERFMON and a readable tracefs",
             false);
  if (sleepers_.is_denied())
    note_gap("the sites of waits in programs without hooks, which need the right to ptrace them",
             false);
}

/// A process that has had hooks keeps its arena through an exec, so its code has to tell.
bool job_sources::lacks_hooks(pid_t process) const {
  constexpr std::uint64_t longer_than_loading = 1'000'000'000;
  const auto work = work_without_hooks_.find(process);
  return !names_->code.has_file(process, hooks_library) ||
         (work != work_without_hooks_.end() && work->second >= longer_than_loading);
}

void job_sources::check_hooks_of(const busy_thread& busy) {
  constexpr std::uint64_t longer_than_an_exec = 50'000'000;
  if (hooks.processes().contains(busy.process) &&
      names_->code.has_file(busy.process, hooks_library))
    return;
  if ((work_without_hooks_[busy.process] += busy.cpu_time) < longer_than_an_exec ||
      !lacks_hooks(busy.process))
    return;
  note_lack_of_hooks();
  if (has_samples_ && !has_kernel_records_)
    note_gap(
        "samples, for which the kernel refuses perf events, of programs that hooks cannot reach",
        false);
}

void job_sources::read_round() {
  const std::uint64_t cost_before = system_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
  facts fresh;
  census_.read(fresh, kernel_records.follows_all());
  for (fact& each : fresh)
    if (std::holds_alternative<seen_waiting>(each.what) && scope_.shows_all &&
        lacks_hooks(each.process))
      sleepers_.look_into(each);
  const round_ended round{system_nanoseconds(CLOCK_PROCESS_CPUTIME_ID),
                          census_.cpus.read_unused_time(), quota_ ? quota_->throttled_ns() : 0,
                          hooks.has_server()};
  const std::uint64_t now = tracer.now();
  fresh.push_back({now, 0, 0, round});
  if (!scope_.has_descendants) children_.read();
  plan_next_round(system_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - cost_before);
  for (const busy_thread& each : census_.busy_threads()) {
    kernel_records.follow(each.process, each.id, fresh);
    if (next_.time != 0) names_->code.open_files_of(each.process);
    if (scope_.adopter != 0 && scope_.shows_all) check_hooks_of(each);
  }
  if (scope_.adopter == 0 && scope_.shows_all) note_lack_of_hooks();
  for (fact& each : fresh) {
    if (std::holds_alternative<ended>(each.what)) gone_threads_.push_back(each.thread);
    if (const auto* gone = std::get_if<waited>(&each.what)) gone_processes_.push_back(gone->child);
    next_.of_threads.push_back(std::move(each));
  }
  names_->pace(has_idle_cpu(round, now), now);
  if (census_.has_lost_a_process())
    note_gap("set-uid programs and their children, which the kernel hides from us");
  next_.of_job += census_.cpus.take_bindings(now) + census_.cpus.take_set(now);
  if (const unsigned count = census_.cpus.count(); count != cpus_in_log_)
    append<"cpus_revised">(next_.of_job, now, std::exchange(cpus_in_log_, count), count,
                           static_cast<std::uint32_t>(quota_ ? 1000 * quota_->cpus() : 0));
}

void job_sources::let_go_of_leavers() {
  for (const pid_t each : std::exchange(gone_threads_, {})) kernel_records.forget(each);
  for (const pid_t each : std::exchange(gone_processes_, {})) {
    hooks.let_go(each, tracer.now(), next_.of_threads);
    work_without_hooks_.erase(each);
    names_->end_process(each);
  }
  std::vector<std::pair<pid_t, std::uint64_t>> leavers;
  for (const auto& [id, its] : hooks.processes()) {
    if (its->state().has_left) {
      note_gap("the sites of waits in a process that has confined itself, or forbidden rdtsc");
      leavers.emplace_back(id, std::min(its->state().paused_at.load(), tracer.now()));
    } else if (its->state().phase == trace::phase::closing && id != scope_.root) {
      leavers.emplace_back(id, tracer.now());
    }
  }
  for (const auto& [id, time] : leavers) hooks.let_go(id, time, next_.of_threads);
}

reading job_sources::take_reading(bool is_round, bool lets_go) {
  names_->code.begin_pass();
  if (!has_begun_) {
    begin_log();
    is_round = false;
  }
  // A process that the census misses has logged its last by the time that the others are read.
  if (is_round) read_round();
  next_.time = tracer.now();
  next_.is_round = is_round;
  read_kernel_records();
  const std::size_t known = next_.of_threads.size();
  if (lets_go) hooks.admit(next_.of_threads);
  for (const fact& each : std::span(next_.of_threads).subspan(known))
    census_.learn_from(each, kernel_records.follows_all());
  trace::tracer.has_all_switches = kernel_records.follows_all();
  hooks.read(next_.of_threads, has_kernel_records_,
             kernel_records.follows_all() && kernel_records.has_wakers());
  if (lets_go) let_go_of_leavers();
  for (const std::string& each : names_->take_gaps()) note_gap(each, false);
  if (const std::uint64_t lost = hooks.take_lost())
    append<"events_lost">(next_.of_job, next_.time, lost);
  return std::exchange(next_, {.time = next_.time, .of_threads = {}, .of_job = {}});
}

/// With many threads, rounds are far apart. But a thread that starts to work must not wait for one.
bool job_sources::has_unfollowed_work() const {
  if (!has_begun_ || !has_kernel_records_ || kernel_records.follows_all()) return false;
  const std::uint64_t explained = census_.busy_threads().size() * (tracer.now() - round_at_);
  return census_.cpu_time_since_round() > explained + 10 * round_cost_;
}

reading job_sources::read() {
  return take_reading(tracer.now() >= due_at_ || has_unfollowed_work());
}

reading job_sources::read_beside_rings() {
  return take_reading(true, false);
}

reading job_sources::read_last() {
  tracer.phase_of_job = trace::phase::closed;
  hooks.admit(next_.of_threads);
  hooks.stop_all();
  reading last = take_reading(true);
  // Later than the log's end, at which its rows close.
  hooks.finish_all(~std::uint64_t{0}, last.of_threads);
  if (children_.used() != 0) append<"children_cpu">(last.of_job, last.time, children_.used());
  names_->end_all_processes();
  return last;
}

} // namespace tscope::recorder

#include "recorder/threads/wakers.hpp"

namespace tscope::recorder {
namespace {

using eventlog::stop_detail;
using eventlog::stop_status;

stop_cause cause_of(wait_kind kind, bool is_within_job) {
  const stop_detail of_pipe = is_within_job ? stop_detail::own_pipe : stop_detail::none;
  switch (kind) {
  case wait_kind::child: return {stop_status::blocked, stop_detail::join};
  case wait_kind::pipe_read: return {stop_status::read, of_pipe};
  case wait_kind::pipe_write: return {stop_status::write, of_pipe};
  case wait_kind::poll: return {stop_status::read, stop_detail::poll};
  case wait_kind::futex: return {stop_status::blocked, stop_detail::futex};
  case wait_kind::lock: return {stop_status::blocked, stop_detail::other_lock};
  case wait_kind::sleep: return {stop_status::sleep};
  case wait_kind::input: return {stop_status::read};
  case wait_kind::output: return {stop_status::write};
  case wait_kind::disk: return {stop_status::write, stop_detail::disk};
  case wait_kind::unknown:
  case wait_kind::other: break;
  }
  return {stop_status::foreign_call, stop_detail::unknown};
}

/// Null unless it has been on a CPU since the sleeper left its own, and the kernel does not rule it
/// out.
const job_thread* if_it_ran(const job_thread* other, const job_thread& sleeper) {
  if (other == nullptr || other == &sleeper || !sleeper.may_be_woken_by(*other)) return nullptr;
  return other->state == thread_state::on_cpu || other->stop > sleeper.stop ? other : nullptr;
}

bool ran_later(const job_thread& one, const job_thread* other) {
  return other == nullptr || (other->state != thread_state::on_cpu &&
                              (one.state == thread_state::on_cpu || one.stop > other->stop));
}

struct other_end {
  bool is_within_job = false;
  const job_thread* latest = nullptr;
};

other_end other_end_for(job& all, const job_thread& sleeper, bool is_writer) {
  other_end found{sleeper.woken.has_value()};
  for (const pipe_end& own : all.process_of(sleeper).pipes) {
    if (own.is_for_writing != is_writer) continue;
    for (auto [each, last] = all.holders.equal_range({own.inode, !is_writer}); each != last;
         ++each) {
      if (each->second == sleeper.process) continue;
      found.is_within_job = true;
      const job_thread* peer =
          if_it_ran(all.thread(all.processes[each->second].latest_thread), sleeper);
      if (peer != nullptr && ran_later(*peer, found.latest)) found.latest = peer;
    }
  }
  return found;
}

explained_wait guess_at_wait(job& all, const job_thread& sleeper) {
  using enum wait_kind;
  const job_process& process = all.process_of(sleeper);
  const bool is_seen = sleeper.wait.kind != unknown;
  const wait_kind kind = is_seen ? sleeper.wait.kind : sleeper.usual_wait.kind;
  if (kind == lock)
    return {cause_of(kind, true), if_it_ran(all.thread(sleeper.wait.owner), sleeper)};

  const job_thread* of_child = if_it_ran(all.thread(process.ended_child_thread), sleeper);
  if (of_child != nullptr && (kind == child || kind == unknown || kind == poll))
    return {cause_of(is_seen ? kind : child, true), of_child};
  if (const job_thread* started = if_it_ran(all.thread(sleeper.just_started), sleeper);
      started != nullptr && !is_seen)
    return {cause_of(child, true), started};
  if (const job_thread* joined = if_it_ran(all.thread(process.ended_thread), sleeper);
      joined != nullptr && (kind == futex || kind == unknown))
    return {cause_of(is_seen ? kind : child, true), joined};
  if (kind == pipe_read || kind == pipe_write || kind == poll) {
    const other_end peer = other_end_for(all, sleeper, kind == pipe_write);
    // Whatever its last pipes were, the end of a child closes one.
    if (peer.latest == nullptr && of_child != nullptr && kind == pipe_read)
      return {cause_of(kind, true), of_child};
    return {cause_of(kind, peer.is_within_job), peer.latest};
  }
  return {cause_of(kind == child && !is_seen ? unknown : kind, false)};
}

} // namespace

explained_wait explain_wait(job& all, const job_thread& sleeper) {
  explained_wait found = guess_at_wait(all, sleeper);
  const seen_waiting& seen =
      sleeper.wait.kind != wait_kind::unknown ? sleeper.wait : sleeper.usual_wait;
  if (found.why.status == cause_of(seen.kind, true).status) found.why.site = seen.site;
  const bool is_certain = sleeper.wait.kind != wait_kind::unknown ||
                          (found.why.detail == stop_detail::unknown && sleeper.is_followed);
  if (!is_certain) found.why.source = eventlog::evidence::inferred;
  // Within a process, its hooks know better. A new thread may wait before it has joined them.
  const job_thread* first = all.thread(sleeper.process);
  const bool has_hooks = sleeper.stream != 0 || (first != nullptr && first->stream != 0);
  if (found.waker != nullptr && has_hooks && found.waker->process == sleeper.process)
    found.waker = nullptr;
  return found;
}

const job_thread* possible_killer(job& all, const job_thread& sleeper, std::uint64_t now) {
  if (sleeper.stream != 0) return nullptr;
  const job_process& process = all.process_of(sleeper);
  // The first victim often takes the killer's CPU, and may be running when the second wakes.
  for (const pid_t id : {process.latest_thread, process.latest_worker})
    if (const job_thread* other = if_it_ran(all.thread(id), sleeper);
        other != nullptr && other->state != thread_state::blocked && !other->ran_only_to_exit(now))
      return other;
  return if_it_ran(all.thread(process.ended_thread), sleeper);
}

bool was_woken_to_end(job& all, const job_thread& thread, std::uint64_t now) {
  constexpr std::uint64_t at_the_same_time = 10'000'000;
  if (!thread.wake_up || thread.wake_up->suspect == 0) return false;
  if (thread.ran_only_to_exit(now)) return true;
  // The last thread frees the process's memory, which some kernels record as part of its run.
  const job_process& process = all.process_of(thread);
  const job_thread* ended = all.thread(process.ended_thread);
  if (process.live_threads.size() != 1 || ended == nullptr ||
      ended->serial != thread.wake_up->suspect)
    return false;
  const auto [first, last] = std::minmax(ended->since, thread.wake_up->time);
  return last - first < at_the_same_time;
}

} // namespace tscope::recorder

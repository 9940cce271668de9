// The members of `history` that say who ended a wait: by the kernel's word, by the hooks' signals
// on a channel, or else by inference. Each makes a step, and the sleeper's row takes the first.
#include "recorder/threads/history.hpp"

#include "recorder/threads/wakers.hpp"

namespace tscope::recorder {
namespace {

using eventlog::evidence;

step wake_step(const job_thread& waker, const job_thread& sleeper, evidence source,
               wait_sort ends = wait_sort::any) {
  return {.is = step::kind::wake,
          .thread = waker.serial,
          .other = sleeper.serial,
          .load = wake_terms{source, waker.process != sleeper.process, ends}};
}

} // namespace

void history::take(const fact& of, const woke& wake_up) {
  job_thread* sleeper = job_.live_thread(wake_up.sleeper);
  if (wake_up.is_kernel_worker && job_.live_thread(of.thread) != nullptr)
    errand_ = {now_, of.thread, steps.add(now_, {step::kind::none, 0})};
  // Some kernels tell the sleeper's events too, and so tell of strangers.
  if (sleeper == nullptr || job_.thread(of.thread) == nullptr) return;
  if (sleeper->state != thread_state::blocked)
    early_wake_up_ = {sleeper->id, {now_, of.thread}};
  else if (!sleeper->woken)
    add_wake_up(*sleeper, {now_, of.thread});
}

void history::add_wake_up(job_thread& sleeper, kernel_wake_up told) {
  const job_thread* waker = job_.thread(told.waker);
  if (waker == nullptr) return;
  if (waker->state == thread_state::ended)
    steps.add_before(waker->stop, wake_step(*waker, sleeper, evidence::kernel));
  else
    told.step = steps.add(now_, wake_step(*waker, sleeper, evidence::kernel));
  sleeper.woken = told;
}

void history::begin_wait(job_thread& thread) {
  // A thread can be woken while it is still on its way off its CPU.
  constexpr std::uint64_t time_to_leave = 10'000;
  thread.has_all_wakers = has_all_wakers_ && are_all_followed_;
  if (const auto before = std::exchange(thread.woken, std::nullopt))
    if (step* const its = steps.at(before->step))
      std::get<wake_terms>(its->load).blocked_again_at = now_;
  if (const auto& [id, told] = early_wake_up_; id == thread.id && now_ < told.time + time_to_leave)
    add_wake_up(thread, told);
}

void history::take(const fact& of, const signalled& signal) {
  job_thread* thread = job_.live_thread(of.thread);
  if (thread == nullptr) return;
  if (signal.kind == signal_kind::read || signal.kind == signal_kind::write)
    thread->awaited = signal.channel != 0 ? counterpart_of(signal.channel) : 0;
  if (signal.channel != 0)
    channels_.add(signal.channel,
                  {now_, steps.add(now_, {step::kind::none, 0}), thread->id, signal.kind});
}

void history::take(const fact& of, const woken_on& wait) {
  job_thread* thread = job_.live_thread(of.thread);
  if (thread == nullptr) return;
  const bool is_signal = wait.channel == own_signals;
  const channel_key key =
      is_signal ? key_of_channel(channel_family::signals, static_cast<std::uint64_t>(of.process))
                : wait.channel;
  const past_wait& last = thread->last_wait;
  if (!thread->is_followed || last.to < wait.since) {
    wake_by_signal(*thread, key, {wait.since, now_}, wait_sort::any);
  } else if (!wake_by_signal(*thread, key, {std::max(last.from, wait.since), last.to},
                             wait_sort::any) &&
             !is_signal) {
    wake_by_last_user(*thread, key, wait_sort::any);
    wake_by_end_of_process(*thread);
  }
}

bool history::wake_by_signal(const job_thread& sleeper, channel_key key, past_wait wait,
                             wait_sort ends) {
  if (sleeper.woken && sleeper.woken->time >= wait.from) return true;
  const channel_signal* signal = channels_.claim(key, sleeper.id, wait.from, wait.to);
  const job_thread* waker = signal != nullptr ? job_.thread(signal->thread) : nullptr;
  return waker != nullptr &&
         steps.add_before(signal->step, wake_step(*waker, sleeper, evidence::hook, ends));
}

/// It may be in one long call, or write where no hook sees it, or have closed the channel by
/// ending.
void history::wake_by_last_user(const job_thread& sleeper, channel_key key, wait_sort ends) {
  if (sleeper.woken) return;
  if (const job_thread* user =
          job_.thread(channels_.last_user(key, sleeper.id, sleeper.last_wait.to));
      user != nullptr && sleeper.may_be_woken_by(*user))
    infer_wake_up(*user, sleeper, ends);
}

/// A process closes its files, and so frees their locks, only after the kernel's records of it have
/// ended. Null unless one has ended late in that wait.
const job_thread* history::just_ended(std::uint64_t from, std::uint64_t to) {
  constexpr std::uint64_t time_to_end = 20'000'000;
  const auto [thread, time] = ended_process_;
  return time > from && to < time + time_to_end ? job_.thread(thread) : nullptr;
}

void history::wake_by_end_of_process(const job_thread& sleeper) {
  if (const job_thread* ended = just_ended(sleeper.last_wait.from, sleeper.last_wait.to))
    infer_wake_up(*ended, sleeper, wait_sort::file_lock);
}

/// What is written to a pseudo-terminal reaches its reader through a worker of the kernel.
bool history::wake_by_errand(const job_thread& sleeper) {
  constexpr std::uint64_t longest_errand = 5'000'000;
  const job_thread* sender = job_.thread(errand_.waker);
  return sender != nullptr && sender != &sleeper && errand_.time > sleeper.since &&
         now_ < errand_.time + longest_errand &&
         steps.add_before(errand_.step, wake_step(*sender, sleeper, evidence::inferred));
}

/// As late in the sleeper's last wait as the waker was on a CPU, if it was.
void history::infer_wake_up(const job_thread& waker, const job_thread& sleeper, wait_sort ends) {
  const past_wait& wait = sleeper.last_wait;
  const step_queue::place next =
      waker.state == thread_state::on_cpu ? wait.run : std::min(waker.stop, wait.run);
  if (next > wait.stop) steps.add_before(next, wake_step(waker, sleeper, evidence::inferred, ends));
}

void history::end_wait(job_thread& thread) {
  const auto [why, suspect] = explain_wait(job_, thread);
  if (step* its_stop = steps.at(thread.stop)) its_stop->why = why;
  const bool is_by_no_thread = thread.has_all_wakers && has_all_wakers_ && are_all_followed_ &&
                               !thread.woken && suspect == nullptr;
  const bool may_be_input =
      why.status == eventlog::stop_status::read || why.detail == eventlog::stop_detail::unknown;
  if (is_by_no_thread && !(may_be_input && wake_by_errand(thread)) && put_off_.empty() &&
      just_ended(thread.since, now_) == nullptr)
    steps.add(now_, {step::kind::outside_wake, thread.serial});
  const step_queue::place start = steps.add(now_, {step::kind::run, thread.serial});
  thread.last_wait = {thread.since, now_, thread.stop, start};
  if (is_by_no_thread) wake_by_end_of_process(thread);
  if (thread.awaited != 0 && thread.is_followed &&
      !wake_by_signal(thread, thread.awaited, thread.last_wait, wait_sort::read_or_write))
    wake_by_last_user(thread, thread.awaited, wait_sort::read_or_write);

  thread.wake_up.reset();
  if (suspect != nullptr && !thread.woken) infer_wake_up(*suspect, thread, wait_sort::any);
  if (suspect != nullptr) return;
  unexplained_wake_up& fresh = thread.wake_up.emplace(unexplained_wake_up{now_});
  if (const job_thread* killer = thread.woken ? nullptr : possible_killer(job_, thread, now_)) {
    fresh.suspect = killer->serial;
    fresh.before = killer->state == thread_state::on_cpu ? start : killer->stop;
  }
}

/// Without this edge, the critical path would go through whichever idle thread ended last.
bool history::explain_last_wake_up(const job_thread& thread) {
  if (!thread.wake_up || !was_woken_to_end(job_, thread, now_)) return false;
  const unexplained_wake_up& last = *thread.wake_up;
  return steps.add_before(last.before, {.is = step::kind::wake,
                                        .thread = last.suspect,
                                        .other = thread.serial,
                                        .load = wake_terms{}});
}

} // namespace tscope::recorder

#include "observer/history.hpp"

#include "observer/wakers.hpp"
#include "trace/shared/call_note.hpp"

namespace tscope::observer {

void history::add(observation each) {
  // The hook on waitid learns no usage.
  if (const auto* wait = std::get_if<waited>(&each.what); wait != nullptr && wait->used.cpu != 0)
    reapings_[wait->child] = {each.time, wait->used};
  const std::uint64_t time = each.time;
  coming_.emplace_hint(coming_.end(), time, std::move(each));
}

void history::advance(std::uint64_t time) {
  while (!coming_.empty() && coming_.begin()->first < time) {
    const auto next = coming_.extract(coming_.begin());
    now_ = std::max(next.key(), now_);
    std::visit([&](const auto& what) { take(next.mapped(), what); }, next.mapped().what);
  }
  now_ = std::max(time, now_);
  forget_long_ended();
}

std::size_t history::live_processes() const {
  return static_cast<std::size_t>(std::ranges::count_if(
      job_.processes, [](const auto& each) { return each.second.live_threads != 0; }));
}

void history::enter(job_thread& thread, thread_state state) {
  job_accounts::count_until(thread, now_);
  if (thread.wake_up && thread.state == thread_state::on_cpu)
    thread.wake_up->ran += now_ - thread.since;
  thread.state = state;
  thread.since = now_;
  job_process& process = job_.process_of(thread);
  if (const job_thread* other = job_.thread(process.latest_thread);
      other == nullptr || other->state != thread_state::on_cpu)
    process.latest_thread = thread.id;
  if (!thread.is_barely_awake(now_)) process.latest_worker = thread.id;
}

void history::run(job_thread& thread) {
  if (thread.state == thread_state::on_cpu) return;
  const bool was_blocked = thread.state == thread_state::blocked;
  const bool is_too_short = thread.state != thread_state::fresh &&
                            now_ < thread.since + trace::shortest_wait_ns &&
                            steps_->remove(thread.stop);
  bool is_unwoken = false;
  if (was_blocked && !is_too_short) {
    const auto [why, waker] = explain_wait(job_, thread);
    is_unwoken = waker == nullptr;
    thread.wake_up.reset();
    if (step* its_stop = steps_->at(thread.stop)) its_stop->why = why;
    if (waker != nullptr && waker->state == thread_state::on_cpu)
      steps_->add(now_, {step::kind::wake, waker->context, thread.context});
    else if (waker != nullptr && steps_->at(waker->stop) != nullptr)
      steps_->add_before(waker->stop, {step::kind::wake, waker->context, thread.context});
  }
  if (was_blocked) {
    thread.wait = wait_kind::unknown;
    thread.just_started = 0;
  }
  if (!is_too_short) {
    const step_queue::place start = steps_->add(now_, {step::kind::run, thread.context});
    if (is_unwoken) note_unexplained_wake_up(thread, start);
  }
  enter(thread, thread_state::on_cpu);
}

void history::note_unexplained_wake_up(job_thread& thread, step_queue::place start) {
  unexplained_wake_up& fresh = thread.wake_up.emplace(unexplained_wake_up{now_});
  if (const job_thread* killer = possible_killer(job_, thread, now_)) {
    fresh.suspect = killer->context;
    fresh.before = killer->state == thread_state::on_cpu ? start : killer->stop;
  }
}

void history::stop(job_thread& thread, thread_state state) {
  run(thread);
  stop_cause why{eventlog::stop_status::yield, eventlog::stop_detail::preempted};
  thread.stop = steps_->add(now_, {step::kind::stop, thread.context, 0, why});
  if (state == thread_state::blocked) steps_->at(thread.stop)->why = explain_wait(job_, thread).why;
  enter(thread, state);
}

void history::add_step_of(job_thread& thread, step fresh) {
  const thread_state state = thread.state;
  const wait_kind wait = thread.wait;
  run(thread);
  steps_->add(now_, std::move(fresh));
  if (state != thread_state::blocked) return;
  thread.wait = wait;
  stop(thread, state);
}

void history::rename(job_thread& thread) {
  std::string name = is_tree_ ? job_.name_in_tree(thread) : thread.own_name;
  if (name == thread.name) return;
  thread.name = name;
  steps_->add(now_, {.is = step::kind::label, .context = thread.context, .label = std::move(name)});
}

void history::take(const observation& of, const began& start) {
  if (job_.threads.contains(of.thread)) return;
  const job_process* parent = job_.live_process(start.creators_process);
  job_thread* creator = job_.live_thread(start.creator);
  if (creator == nullptr && parent != nullptr) creator = job_.live_thread(parent->latest_thread);

  if (job_.live_process(of.process) == nullptr) {
    job_.set_pipes(of.process, {});
    job_.processes[of.process] = {.parent = start.creators_process,
                                  .command = parent != nullptr ? parent->command : "",
                                  .is_copy = parent != nullptr};
    ++processes_;
  }
  job_thread& fresh =
      job_.threads[of.thread] = {.id = of.thread,
                                 .process = of.process,
                                 .context = ++contexts_,
                                 .own_name = creator != nullptr ? creator->own_name : "",
                                 .since = now_,
                                 .read_at = now_,
                                 .counted_until = now_};
  job_process& process = job_.process_of(fresh);
  ++process.live_threads;

  step first{.is = step::kind::begin, .context = fresh.context, .thread = fresh.id};
  if (creator != nullptr) {
    first.other = creator->context;
    add_step_of(*creator, std::move(first));
    if (creator->process != fresh.process) creator->just_started = fresh.id;
  } else {
    steps_->add(now_, std::move(first));
  }
  rename(fresh);
  if (start.state != thread_state::fresh) take(of, switched{start.state});
}

void history::take(const observation& of, const switched& change) {
  job_thread* thread = job_.live_thread(of.thread);
  if (thread == nullptr || thread->state == change.to) return;
  change.to == thread_state::on_cpu ? run(*thread) : stop(*thread, change.to);
}

void history::take(const observation& of, const renamed& change) {
  // Whichever thread calls exec takes the id of the first, which has then ended.
  if (change.by == renamed::source::exec && job_.live_thread(of.thread) == nullptr &&
      job_.live_process(of.process) != nullptr) {
    job_.threads.erase(of.thread);
    take(of, began{of.process, 0, thread_state::on_cpu});
  }
  job_thread* thread = job_.live_thread(of.thread);
  if (thread == nullptr || change.name.view().empty()) return;
  if (change.by == renamed::source::thread_name || change.by == renamed::source::exec)
    thread->own_name = change.name.view();
  if (change.by != renamed::source::thread_name) {
    job_process& process = job_.process_of(*thread);
    // The census cannot tell an exec of the same command, but the hooks and the kernel do.
    if (change.by != renamed::source::command_line || process.command != change.name.view())
      process.is_copy = false;
    process.command = change.name.view();
    if (change.by != renamed::source::command_line) thread->usual_wait = wait_kind::unknown;
  }
  rename(*thread);
}

void history::take(const observation& of, const seen_waiting& wait) {
  job_thread* thread = job_.live_thread(of.thread);
  if (thread == nullptr || wait.kind == wait_kind::unknown) return;
  if (wait.kind != wait_kind::other) thread->usual_wait = wait.kind;
  if (thread->state != thread_state::blocked) return;
  thread->wait = wait.kind;
  if (step* its_stop = steps_->at(thread->stop)) its_stop->why = explain_wait(job_, *thread).why;
}

void history::take(const observation& of, const hooked& /*hooks*/) {
  if (job_process* process = job_.live_process(of.process)) process->has_hooks = true;
}

void history::take(const observation& of, const began_waiting& /*wait*/) {
  if (job_thread* thread = job_.live_thread(of.thread)) thread->wait = wait_kind::child;
}

void history::take(const observation& of, const waited& wait) {
  // Its last records may have been lost.
  if (job_.live_process(wait.child) != nullptr)
    for (auto& [id, each] : job_.threads)
      if (each.process == wait.child && each.state != thread_state::ended) finish(each);
  reapings_.erase(wait.child);
  job_thread* thread = job_.live_thread(of.thread);
  if (thread == nullptr) return;
  run(*thread);
  thread->wait = wait_kind::unknown;
  job_process& parent = job_.process_of(*thread);
  const auto child = parent.unreaped.extract(wait.child);
  accounts_->note_late_usage(parent, child ? wait.used.without(child.mapped().counted) : wait.used);
  if (!child) return;
  for (const step::kind each : {step::kind::gate_pass, step::kind::gate_end})
    steps_->add(now_, {each, thread->context, child.mapped().gate});
}

void history::take(const observation& of, const ended& /*end*/) {
  job_thread* thread = job_.live_thread(of.thread);
  if (thread == nullptr) return;
  job_process& process = job_.process_of(*thread);
  const auto reaped = reapings_.find(thread->process);
  if (process.live_threads != 1 || process.is_ending || reaped == reapings_.end()) {
    finish(*thread);
    return;
  }
  // The kernel's records end before it frees the process's memory, which can take a tenth of the
  // time.
  run(*thread);
  explain_last_wake_up(*thread);
  thread->wake_up.reset();
  job_accounts::count_until(*thread, now_);
  process.is_ending = true;
  if (job_process* parent = job_.live_process(process.parent))
    parent->ended_child_thread = thread->id;
  const std::uint64_t rest = accounts_->still_to_run(*thread, process, reaped->second.used);
  coming_.emplace(std::min(now_ + rest, reaped->second.time - 1), of);
}

/// Without this edge, the critical path would go through whichever idle thread ended last.
bool history::explain_last_wake_up(const job_thread& thread) {
  if (!thread.wake_up || !was_woken_to_end(job_, thread, now_)) return false;
  const unexplained_wake_up& last = *thread.wake_up;
  if (steps_->has_passed(last.before)) return false;
  steps_->add_before(last.before, {step::kind::wake, last.suspect, thread.context});
  return true;
}

void history::finish(job_thread& thread) {
  job_process& process = job_.process_of(thread);
  run(thread);
  if (!explain_last_wake_up(thread)) process.ended_thread = thread.id;
  const bool is_last = process.live_threads == 1;
  const auto reaped = is_last ? reapings_.find(thread.process) : reapings_.end();
  accounts_->note_end(thread, process, reaped != reapings_.end() ? &reaped->second.used : nullptr,
                      now_);
  if (is_last) hand_over_to_parent(thread, process);
  thread.stop = steps_->add(now_, {step::kind::finish, thread.context});
  enter(thread, thread_state::ended);
  --process.live_threads;
  ended_.push_back(thread.id);
}

void history::hand_over_to_parent(const job_thread& last, job_process& process) {
  constexpr std::size_t most_unreaped = 1024;
  for (const auto& [id, child] : std::exchange(process.unreaped, {}))
    steps_->add(now_, {step::kind::gate_end, last.context, child.gate});
  job_process* parent = job_.live_process(process.parent);
  if (parent == nullptr) return;
  tree::usage counted = process.of_ended_threads;
  counted.cpu = process.counted_cpu;
  counted += process.of_children;
  parent->of_children += counted;
  parent->ended_child_thread = last.id;
  if (!parent->has_hooks) return;
  // No hook sees `system` reap its child, and some programs never do.
  if (parent->unreaped.size() == most_unreaped)
    steps_->add(now_, {step::kind::gate_end, last.context,
                       parent->unreaped.extract(parent->unreaped.begin()).mapped().gate});
  parent->unreaped[last.process] = {last.context, counted};
  steps_->add(now_, {step::kind::gate_arrive, last.context, last.context});
}

void history::take(const observation& of, const account_read& reading) {
  job_thread* thread = job_.live_thread(of.thread);
  if (thread == nullptr || job_.process_of(*thread).is_ending) return;
  thread->own_name = reading.account.name.view();
  rename(*thread);
  accounts_->note_reading(*thread, reading.account, now_);
}

void history::take(const observation& of, const process_read& reading) {
  if (job_process* process = job_.live_process(of.process))
    accounts_->note_reading(*process, reading.cpu);
}

void history::take(const observation& of, const pipes_read& reading) {
  if (job_.live_process(of.process) != nullptr) job_.set_pipes(of.process, reading.ends);
}

void history::take(const observation& /*of*/, const round_ended& round) {
  accounts_->note_round(round, now_);
}

/// Until then, late news of a thread is not taken for that of a new one.
void history::forget_long_ended() {
  constexpr std::uint64_t long_ago = 200'000'000;
  for (; !ended_.empty(); ended_.pop_front()) {
    const job_thread* oldest = job_.thread(ended_.front());
    if (oldest == nullptr || oldest->state != thread_state::ended) continue;
    if (now_ < oldest->since + long_ago) return;
    const pid_t process = oldest->process;
    job_.threads.erase(ended_.front());
    if (job_.live_process(process) != nullptr) continue;
    job_.set_pipes(process, {});
    job_.processes.erase(process);
  }
}

} // namespace tscope::observer

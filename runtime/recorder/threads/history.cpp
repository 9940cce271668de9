#include "recorder/threads/history.hpp"

#include "recorder/threads/wakers.hpp"
#include "trace/shared/call_note.hpp"

#include <algorithm>

namespace tscope::recorder {

void history::add(fact each) {
  // The hook on waitid learns no usage.
  if (const auto* wait = std::get_if<waited>(&each.what); wait != nullptr && wait->used.cpu != 0)
    reapings_[wait->child] = {each.time, wait->used};
  coming_.push_back(std::move(each));
}

void history::advance(std::uint64_t time) {
  const auto take_one = [this](const fact& each, std::uint64_t when) {
    now_ = std::max(when, now_);
    std::visit([&](const auto& what) { take(each, what); }, each.what);
  };
  const auto take_put_off = [&](std::uint64_t until) {
    while (!put_off_.empty() && put_off_.begin()->first < until) {
      const auto next = put_off_.extract(put_off_.begin());
      take_one(next.mapped(), next.key());
    }
  };
  // Sorting their places spares moving the facts.
  std::vector<std::pair<std::uint64_t, std::size_t>> due;
  for (std::size_t index = 0; index < coming_.size(); ++index)
    if (coming_[index].time < time) due.emplace_back(coming_[index].time, index);
  // They come in long runs that are in order.
  std::ranges::stable_sort(due);
  for (const auto& [when, index] : due) {
    take_put_off(when);
    take_one(coming_[index], when);
  }
  take_put_off(time);
  std::erase_if(coming_, [time](const fact& each) { return each.time < time; });
  now_ = std::max(time, now_);
  forget_long_ended();
  channels_.forget_unused(now_);
}

std::uint64_t history::end_of_job_or(std::uint64_t time) const {
  const bool has_ended =
      ended_process_.first != 0 && std::ranges::all_of(job_.processes, [](const auto& each) {
        return each.second.live_threads.empty();
      });
  return has_ended ? ended_process_.second : time;
}

std::map<pid_t, std::string> history::live_commands() const {
  std::map<pid_t, std::string> commands;
  for (const auto& [id, each] : job_.processes)
    if (!each.live_threads.empty()) commands[id] = each.command;
  return commands;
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
  if (!thread.ran_only_to_exit(now_)) process.latest_worker = thread.id;
}

void history::follow(job_thread& thread, bool is_followed) {
  if (std::exchange(thread.is_followed, is_followed) != is_followed)
    steps.add(now_, {.is = step::kind::follow, .thread = thread.serial, .is_so = is_followed});
}

void history::run(job_thread& thread) {
  if (thread.state == thread_state::on_cpu) return;
  const bool was_blocked = thread.state == thread_state::blocked;
  const bool is_too_short = thread.state != thread_state::fresh &&
                            now_ < thread.since + trace::shortest_wait_ns &&
                            steps.remove(thread.stop);
  if (was_blocked && !is_too_short)
    end_wait(thread);
  else if (!is_too_short)
    steps.add(now_, {step::kind::run, thread.serial});
  if (was_blocked) {
    thread.wait = {wait_kind::unknown};
    thread.just_started = 0;
  }
  enter(thread, thread_state::on_cpu);
}

void history::stop(job_thread& thread, thread_state state) {
  run(thread);
  stop_cause why{eventlog::stop_status::yield, eventlog::stop_detail::preempted};
  thread.stop = steps.add(now_, {step::kind::stop, thread.serial, 0, why});
  if (state == thread_state::blocked) {
    begin_wait(thread);
    steps.at(thread.stop)->why = explain_wait(job_, thread).why;
  }
  enter(thread, state);
}

void history::add_step_of(job_thread& thread, step fresh) {
  const thread_state state = thread.state;
  const seen_waiting wait = thread.wait;
  run(thread);
  steps.add(now_, std::move(fresh));
  if (state != thread_state::blocked) return;
  thread.wait = wait;
  stop(thread, state);
}

void history::rename(job_thread& thread) {
  // Once there are several processes, threads go by their commands.
  std::string name = processes_ > 1 ? job_.name_in_tree(thread) : thread.own_name;
  if (name == thread.name) return;
  thread.name = name;
  steps.add(now_, {.is = step::kind::label, .thread = thread.serial, .load = std::move(name)});
}

job_process& history::begin_process(pid_t id, pid_t parent) {
  const job_process* known = job_.live_process(parent);
  job_.set_pipes(id, {});
  job_process& fresh = job_.processes[id] = {.parent = parent,
                                             .command = known != nullptr ? known->command : "",
                                             .is_copy = known != nullptr};
  if (++processes_ != 2) return fresh;
  for (auto& [other, thread] : job_.threads)
    if (thread.state != thread_state::ended) rename(thread);
  return fresh;
}

void history::take(const fact& of, const began& start) {
  if (job_.threads.contains(of.thread)) return;
  const job_process* parent = job_.live_process(start.creators_process);
  job_thread* creator = job_.live_thread(start.creator);
  if (creator == nullptr && parent != nullptr) creator = job_.live_thread(parent->latest_thread);
  job_process* process = job_.live_process(of.process);
  if (process == nullptr) process = &begin_process(of.process, start.creators_process);
  if (start.predates_log) process->predates_log = true;
  job_thread& fresh =
      job_.threads[of.thread] = {.id = of.thread,
                                 .process = of.process,
                                 .serial = ++serial_,
                                 .own_name = creator != nullptr ? creator->own_name : "",
                                 .since = now_,
                                 .is_followed = are_all_followed_,
                                 .read_at = now_,
                                 .counted_until = now_};
  process->live_threads.insert(fresh.id);
  step first{
      .is = step::kind::begin, .thread = fresh.serial, .is_so = fresh.is_followed, .id = fresh.id};
  if (creator != nullptr) {
    first.other = creator->serial;
    add_step_of(*creator, std::move(first));
    if (creator->process != fresh.process) creator->just_started = fresh.id;
  } else {
    steps.add(now_, std::move(first));
  }
  rename(fresh);
  if (start.state != thread_state::fresh) take(of, switched{start.state});
}

void history::take(const fact& of, const followed& change) {
  if (job_thread* thread = job_.live_thread(of.thread)) follow(*thread, change.is_so);
  if (of.thread != 0) return;
  are_all_followed_ = change.is_so;
  for (auto& [id, thread] : job_.threads)
    if (thread.state != thread_state::ended) follow(thread, change.is_so);
}

void history::take(const fact& of, const switched& change) {
  job_thread* thread = job_.live_thread(of.thread);
  if (thread == nullptr || thread->state == change.to) return;
  change.to == thread_state::on_cpu ? run(*thread) : stop(*thread, change.to);
}

/// Whichever thread calls exec takes the id of the first, and all the others have ended by then.
void history::note_exec(const fact& of, job_process& process) {
  if (job_thread* first = job_.live_thread(of.thread)) {
    finish_all_but(process, of.thread);
    steps.add(now_, {step::kind::detach, first->serial, std::exchange(first->stream, 0)});
    return;
  }
  job_thread* caller = job_.live_thread(process.latest_thread);
  if (caller == nullptr) caller = job_.live_thread(*process.live_threads.begin());
  job_.threads.erase(of.thread);
  take(of, began{of.process, caller->id, thread_state::on_cpu});
  finish_all_but(process, of.thread);
  job_.threads[of.thread].has_new_account = true;
}

void history::take(const fact& of, const renamed& change) {
  const bool is_exec = change.by == renamed::source::exec || change.by == renamed::source::hook;
  if (job_process* process = job_.live_process(of.process); process != nullptr && is_exec)
    note_exec(of, *process);
  job_thread* thread = job_.live_thread(of.thread);
  if (thread == nullptr || change.name.empty()) return;
  if (change.by == renamed::source::thread_name || change.by == renamed::source::exec)
    thread->own_name = change.name;
  if (change.by != renamed::source::thread_name) {
    job_process& process = job_.process_of(*thread);
    // The census cannot tell an exec of the same command, but the hooks and the kernel do.
    if (change.by != renamed::source::command_line || process.command != change.name)
      process.is_copy = false;
    process.command = change.name;
    if (change.by != renamed::source::command_line) thread->usual_wait = {wait_kind::unknown};
  }
  rename(*thread);
}

void history::take(const fact& of, const seen_waiting& wait) {
  job_thread* thread = job_.live_thread(of.thread);
  if (thread == nullptr || wait.kind == wait_kind::unknown) return;
  if (wait.kind != wait_kind::other && (wait.site != 0 || thread->usual_wait.site == 0))
    thread->usual_wait = {wait.kind, wait.site};
  if (thread->state != thread_state::blocked) return;
  thread->wait = wait;
  if (step* its_stop = steps.at(thread->stop)) its_stop->why = explain_wait(job_, *thread).why;
}

void history::take(const fact& of, const sampled& sample) {
  if (const job_thread* thread = job_.live_thread(of.thread))
    steps.add(now_, {.is = step::kind::sample, .thread = thread->serial, .load = sample});
}

void history::take(const fact& of, const attached& hooks) {
  // The C library runs the exit handlers on the last thread, after that thread's destructors.
  if (job_.live_thread(of.thread) == nullptr) job_.threads.erase(of.thread);
  take(of, began{of.process, 0, thread_state::on_cpu});
  job_thread& thread = job_.threads[of.thread];
  thread.stream = hooks.stream;
  if (hooks.has_context) job_.process_of(thread).has_hooks = true;
  steps.add(now_, {.is = step::kind::attach,
                   .thread = thread.serial,
                   .other = hooks.stream,
                   .is_so = thread.is_followed,
                   .id = thread.id});
}

void history::take(const fact& of, const detached& hooks) {
  job_thread* thread = job_.live_thread(of.thread);
  const bool is_its = thread != nullptr && thread->stream == hooks.stream;
  if (is_its) thread->stream = 0;
  steps.add(now_, {step::kind::detach, is_its ? thread->serial : 0, hooks.stream});
}

void history::take(const fact& of, const paused& change) {
  if (const job_process* process = job_.live_process(of.process))
    for (const pid_t id : process->live_threads)
      steps.add(
          now_,
          {.is = step::kind::pause, .thread = job_.threads[id].serial, .is_so = change.is_so});
}

void history::take(const fact& of, const spun& change) {
  if (const job_thread* thread = job_.live_thread(of.thread);
      thread != nullptr && thread->process == of.process)
    steps.add(now_, {.is = step::kind::spin,
                     .thread = thread->serial,
                     .other = change.site.value_or(0),
                     .is_so = change.site.has_value()});
}

void history::take(const fact& of, const about_to_exit& /*exit*/) {
  if (job_process* process = job_.live_process(of.process)) process->exiting_thread = of.thread;
}

void history::take(const fact& of, const began_waiting& /*wait*/) {
  if (job_thread* thread = job_.live_thread(of.thread)) thread->wait = {wait_kind::child};
}

void history::take(const fact& of, const waited& wait) {
  // Its last records may have been lost.
  if (job_process* child = job_.live_process(wait.child)) {
    finish_all_but(*child, child->exiting_thread);
    finish_all_but(*child, 0);
  }
  reapings_.erase(wait.child);
  job_thread* thread = job_.live_thread(of.thread);
  if (thread == nullptr) return;
  run(*thread);
  thread->wait = {wait_kind::unknown};
  job_process& parent = job_.process_of(*thread);
  const auto child = parent.unreaped.extract(wait.child);
  // A child that has only stopped comes with its usage too, and a debugger gets that of any
  // process.
  if (child && child.mapped().counted)
    accounts.note_late_usage(parent, wait.used.without(*child.mapped().counted));
  else if (!child && wait.child != 0 && !job_.threads.contains(wait.child))
    accounts.note_late_usage(parent, wait.used);
  if (!child) return;
  for (const step::kind each : {step::kind::gate_pass, step::kind::gate_end})
    steps.add(now_, {each, thread->serial, child.mapped().gate});
}

void history::take(const fact& of, const ended& /*end*/) {
  job_thread* thread = job_.live_thread(of.thread);
  if (thread == nullptr) return;
  job_process& process = job_.process_of(*thread);
  thread->is_ending = true;
  // The end of the process follows from the thread that asked for it, and from no other.
  if (thread->id == process.exiting_thread) finish_all_but(process, thread->id);
  const auto reaped = process.predates_log ? reapings_.end() : reapings_.find(thread->process);
  if (process.live_threads.size() != 1 || process.is_ending || reaped == reapings_.end()) {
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
  ended_process_ = {thread->id, now_};
  if (job_process* parent = job_.live_process(process.parent))
    parent->ended_child_thread = thread->id;
  const std::uint64_t rest = job_accounts::still_to_run(*thread, process, reaped->second.used);
  put_off_.emplace(std::min(now_ + rest, reaped->second.time - 1), of);
}

void history::finish_all_but(job_process& process, pid_t spared) {
  for (const pid_t id : std::set(process.live_threads))
    if (id != spared) finish(job_.threads[id]);
}

void history::finish(job_thread& thread) {
  job_process& process = job_.process_of(thread);
  run(thread);
  thread.is_ending = true;
  const bool is_killed_at_work = process.exiting_thread != 0 &&
                                 process.exiting_thread != thread.id &&
                                 !thread.ran_only_to_exit(now_);
  if (!explain_last_wake_up(thread)) process.ended_thread = thread.id;
  const bool is_last = process.live_threads.size() == 1;
  const auto reaped =
      is_last && !process.predates_log ? reapings_.find(thread.process) : reapings_.end();
  accounts.note_end(thread, process, reaped != reapings_.end() ? &reaped->second.used : nullptr,
                    now_);
  if (is_last) hand_over_to_parent(thread, process);
  if (is_last) ended_process_ = {thread.id, now_};
  thread.stop = steps.add(
      now_, {step::kind::finish,
             thread.serial,
             0,
             {eventlog::stop_status::finished,
              is_killed_at_work ? eventlog::stop_detail::killed : eventlog::stop_detail::none}});
  enter(thread, thread_state::ended);
  process.live_threads.erase(thread.id);
  ended_.push_back(thread.id);
}

void history::hand_over_to_parent(const job_thread& last, job_process& process) {
  constexpr std::size_t most_unreaped = 1024;
  for (const auto& [id, child] : std::exchange(process.unreaped, {}))
    steps.add(now_, {step::kind::gate_end, last.serial, child.gate});
  job_process* parent = job_.live_process(process.parent);
  if (parent == nullptr) return;
  usage counted = process.of_ended_threads;
  counted.cpu = process.counted_cpu;
  counted += process.of_children;
  parent->of_children += counted;
  parent->ended_child_thread = last.id;
  if (!parent->has_hooks) return;
  // No hook sees `system` reap its child, and some programs never do.
  if (parent->unreaped.size() == most_unreaped)
    steps.add(now_, {step::kind::gate_end, last.serial,
                     parent->unreaped.extract(parent->unreaped.begin()).mapped().gate});
  parent->unreaped[last.process] = {last.serial,
                                    process.predates_log ? std::nullopt : std::optional(counted)};
  steps.add(now_, {step::kind::gate_arrive, last.serial, last.serial});
}

void history::take(const fact& of, const account_read& reading) {
  job_thread* thread = job_.live_thread(of.thread);
  if (thread == nullptr || job_.process_of(*thread).is_ending) return;
  thread->own_name = reading.account.name.view();
  rename(*thread);
  // Records can be lost, and do not tell what a thread did as they began.
  if (thread->is_followed && thread->since < thread->read_at &&
      reading.account.is_running == (thread->state == thread_state::blocked) &&
      reading.account.is_running == (reading.account.cpu > thread->account.cpu))
    reading.account.is_running ? run(*thread) : stop(*thread, thread_state::blocked);
  accounts.note_reading(*thread, reading.account, now_);
}

void history::take(const fact& of, const process_read& reading) {
  if (job_process* process = job_.live_process(of.process))
    accounts.note_reading(*process, reading.cpu);
}

void history::take(const fact& of, const pipes_read& reading) {
  if (job_.live_process(of.process) != nullptr) job_.set_pipes(of.process, reading.ends);
}

void history::take(const fact& /*of*/, const round_ended& round) {
  accounts.note_round(round, now_, end_of_job_or(now_));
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

} // namespace tscope::recorder

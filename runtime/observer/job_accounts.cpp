#include "observer/job_accounts.hpp"

#include "format/append.hpp"
#include "trace/shared/account_event.hpp"

namespace tscope::observer {
namespace {

tree::usage left_for_last_thread(const job_process& process, const tree::usage& reaped) {
  return reaped.without(process.of_children).without(process.of_ended_threads);
}

} // namespace

void job_accounts::count_until(job_thread& thread, std::uint64_t time) {
  const std::uint64_t passed = time - std::exchange(thread.counted_until, time);
  if (thread.state == thread_state::on_cpu)
    thread.on_cpu += passed;
  else if (thread.state != thread_state::blocked)
    thread.preempted += passed;
}

/// Without switch records, a run includes the waits for a CPU.
std::uint64_t job_accounts::estimated_cpu(const job_thread& thread) const {
  const kernel::thread_account& last = thread.account;
  const double share =
      has_switches_ || last.cpu == 0
          ? 1
          : static_cast<double>(last.cpu) / static_cast<double>(last.cpu + last.runnable);
  return last.cpu + static_cast<std::uint64_t>(share * static_cast<double>(thread.on_cpu));
}

void job_accounts::note_reading(job_thread& thread, const kernel::thread_account& account,
                                std::uint64_t time) {
  count_until(thread, time);
  const bool is_idle =
      thread.account.cpu != 0 && account.cpu == thread.account.cpu && !account.is_running;
  // A reader draws straight lines between readings.
  if (thread.is_idle && !is_idle) add_event(thread, false);
  const std::uint64_t expected = estimated_cpu(thread);
  const std::uint64_t lag = account.is_exact ? 0 : kernel::timer_tick();
  const std::uint64_t uncounted = expected - std::min(account.cpu, expected);
  thread.on_cpu = std::min(uncounted, lag);
  thread.preempted = 0;
  if (has_switches_) thread.stolen += uncounted - thread.on_cpu;
  thread.account = account;
  thread.account.runnable += thread.stolen;
  thread.read_at = time;
  thread.is_idle = is_idle;
  if (!is_idle) add_event(thread, false);
}

void job_accounts::note_reading(job_process& process, std::uint64_t cpu) {
  if (cpu > process.counted_cpu) cpu_ += cpu - std::exchange(process.counted_cpu, cpu);
}

void job_accounts::note_round(const round_ended& round, std::uint64_t time) {
  eventlog::append<"process_account">(events_, time, root_, cpu_, round.of_recorder, round.idle,
                                      round.throttled, false);
}

std::uint64_t job_accounts::still_to_run(const job_thread& last, const job_process& process,
                                         const tree::usage& reaped) const {
  return left_for_last_thread(process, reaped).without({estimated_cpu(last)}).cpu;
}

void job_accounts::note_end(job_thread& thread, job_process& process, const tree::usage* reaped,
                            std::uint64_t time) {
  count_until(thread, time);
  if (thread.is_idle) add_event(thread, false);
  kernel::thread_account& account = thread.account;
  std::uint64_t cpu = estimated_cpu(thread);
  if (reaped != nullptr) {
    const tree::usage own = left_for_last_thread(process, *reaped);
    // The rest was used by threads or children that nobody saw.
    const std::uint64_t most = has_switches_ ? cpu : account.cpu + (time - thread.read_at);
    cpu = std::clamp(own.cpu, account.cpu, most);
    account.in_kernel = std::min(std::max(own.in_kernel, account.in_kernel), cpu);
    account.page_faults = std::max(own.page_faults, account.page_faults);
    note_reading(process, reaped->without(process.of_children).cpu);
  }
  account.runnable += thread.preempted + thread.on_cpu - std::min(cpu - account.cpu, thread.on_cpu);
  account.cpu = cpu;
  thread.read_at = time;
  add_event(thread, true);
  process.of_ended_threads += {cpu, account.in_kernel, account.page_faults};
  note_reading(process, process.of_ended_threads.cpu);
}

void job_accounts::note_late_usage(job_process& parent, const tree::usage& surplus) {
  parent.of_children += surplus;
  cpu_ += surplus.cpu;
}

void job_accounts::add_event(const job_thread& thread, bool has_ended) {
  constexpr std::size_t longest_name = sizeof(tree::command_text);
  std::array<char, eventlog::size_of<"thread_account"> + longest_name> room{};
  events_.append(room.data(),
                 trace::encode_account(room.data(), thread.read_at, thread.process, thread.id,
                                       thread.account, has_ended,
                                       eventlog::mended_text(thread.name, longest_name)));
}

} // namespace tscope::observer

#include "recorder/threads/job_accounts.hpp"

#include "format/append.hpp"
#include "trace/shared/account_event.hpp"

namespace tscope::recorder {
namespace {

usage left_for_last_thread(const job_process& process, const usage& reaped) {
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
std::uint64_t job_accounts::estimated_cpu(const job_thread& thread) {
  const kernel::thread_account& last = thread.account;
  const double share =
      thread.is_followed || last.cpu == 0
          ? 1
          : static_cast<double>(last.cpu) / static_cast<double>(last.cpu + last.runnable);
  return last.cpu + static_cast<std::uint64_t>(share * static_cast<double>(thread.on_cpu));
}

void job_accounts::take_off_surplus(job_thread& thread, kernel::thread_account& account,
                                    std::uint64_t time) {
  using kernel::thread_account;
  // A reading is stamped a while after it is made, if the recorder is preempted.
  constexpr std::uint64_t slack_ns = 100'000'000;
  const std::uint64_t cpu = account.cpu - thread.surplus.cpu;
  const bool has_jumped = thread.id == thread.process && thread.account.cpu != 0 &&
                          (cpu + slack_ns < thread.account.cpu ||
                           cpu > thread.account.cpu + (time - thread.read_at) + slack_ns);
  const bool is_new = std::exchange(thread.has_new_account, false) || has_jumped;
  thread_account expected = thread.account;
  expected.cpu = estimated_cpu(thread);
  for (const auto part : {&thread_account::cpu, &thread_account::in_kernel,
                          &thread_account::runnable, &thread_account::page_faults}) {
    if (is_new) thread.surplus.*part = account.*part - expected.*part;
    if (account.*part != 0) account.*part -= thread.surplus.*part;
  }
}

void job_accounts::note_reading(job_thread& thread, kernel::thread_account account,
                                std::uint64_t time) {
  count_until(thread, time);
  take_off_surplus(thread, account, time);
  // Not every kernel counts that, and a short thread does not ask.
  if (account.runnable == 0 && thread.is_followed)
    account.runnable = thread.account.runnable - thread.stolen + thread.preempted;
  const bool is_idle =
      thread.account.cpu != 0 && account.cpu == thread.account.cpu && !account.is_running;
  // A reader draws straight lines between readings.
  if (thread.is_idle && !is_idle) add_event(thread, false);
  const std::uint64_t expected = estimated_cpu(thread);
  const std::uint64_t lag = account.is_exact ? 0 : tick_;
  const std::uint64_t uncounted = expected - std::min(account.cpu, expected);
  thread.on_cpu = std::min(uncounted, lag);
  thread.preempted = 0;
  if (thread.is_followed) thread.stolen += uncounted - thread.on_cpu;
  thread.account = account;
  thread.account.runnable += thread.stolen;
  thread.read_at = time;
  thread.is_idle = is_idle;
  if (!is_idle) add_event(thread, false);
}

void job_accounts::note_reading(job_process& process, std::uint64_t cpu) {
  if (cpu > process.counted_cpu) cpu_ += cpu - std::exchange(process.counted_cpu, cpu);
}

void job_accounts::note_round(const round_ended& round, std::uint64_t read_at,
                              std::uint64_t until) {
  until = std::max(until, round_at_.value_or(0));
  const double late = round_at_ && until < read_at ? static_cast<double>(read_at - until) /
                                                         static_cast<double>(read_at - *round_at_)
                                                   : 0;
  const auto by_then = [late](std::uint64_t before, std::uint64_t now) {
    return now -
           static_cast<std::uint64_t>(late * static_cast<double>(now - std::min(before, now)));
  };
  round_ = {by_then(round_.of_recorder, round.of_recorder),
            {by_then(round_.unused.idle, round.unused.idle),
             by_then(round_.unused.stolen, round.unused.stolen)},
            by_then(round_.throttled, round.throttled),
            round.is_server};
  round_at_ = until;
  eventlog::append<"process_account">(events_, until, root_, cpu_, round_.of_recorder,
                                      round_.unused.idle, round_.throttled, round_.is_server,
                                      round_.unused.stolen);
}

std::uint64_t job_accounts::still_to_run(const job_thread& last, const job_process& process,
                                         const usage& reaped) {
  return left_for_last_thread(process, reaped).without({estimated_cpu(last)}).cpu;
}

void job_accounts::note_end(job_thread& thread, job_process& process, const usage* reaped,
                            std::uint64_t time) {
  count_until(thread, time);
  if (thread.is_idle) add_event(thread, false);
  kernel::thread_account& account = thread.account;
  std::uint64_t cpu = estimated_cpu(thread);
  if (reaped != nullptr) {
    const usage own = left_for_last_thread(process, *reaped);
    // The rest was used by threads or children that nobody saw.
    const std::uint64_t most = thread.is_followed ? cpu : account.cpu + (time - thread.read_at);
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

void job_accounts::note_late_usage(job_process& parent, const usage& surplus) {
  parent.of_children += surplus;
  cpu_ += surplus.cpu;
}

void job_accounts::add_event(const job_thread& thread, bool has_ended) {
  constexpr std::size_t longest_name = 64;
  std::array<char, eventlog::size_of<"thread_account"> + longest_name> room{};
  events_.append(room.data(),
                 trace::encode_account(room.data(), thread.read_at, thread.process, thread.id,
                                       thread.account, has_ended,
                                       eventlog::mended_text(thread.name, longest_name)));
}

} // namespace tscope::recorder

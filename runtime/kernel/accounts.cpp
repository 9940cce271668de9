#include "kernel/accounts.hpp"

#include "kernel/proc_ids.hpp"
#include "support/nanoseconds.hpp"

#include <ctime>

#include <dirent.h>
#include <sys/prctl.h>
#include <sys/resource.h>

namespace tscope::kernel {
namespace {

using short_path = fixed_text<32>;

std::optional<std::uint64_t> read_clock(clockid_t clock) {
  timespec time{};
  return clock_gettime(clock, &time) == 0 ? std::optional(nanoseconds_of(time)) : std::nullopt;
}

/// As `pthread_getcpuclockid` makes it. It works only within the thread's own process.
clockid_t cpu_clock_of(pid_t thread) {
  constexpr unsigned scheduled_time_of_thread = 6;
  return static_cast<clockid_t>(~static_cast<unsigned>(thread) << 3U | scheduled_time_of_thread);
}

std::uint64_t from_clock_ticks(std::uint64_t ticks) {
  return ticks * (std::nano::den / static_cast<std::uint64_t>(sysconf(_SC_CLK_TCK)));
}

/// The name is in brackets, and may hold any character.
bool take_status_line(std::string_view line, thread_account& account) {
  const std::size_t name_start = line.find('(') + 1;
  const std::size_t name_end = line.rfind(") ");
  if (name_end == std::string_view::npos) return false;
  const std::string_view fields = line.substr(name_end + 2);
  account.name = fixed_text<15>() << line.substr(name_start, name_end - name_start);
  account.is_running = fields.starts_with('R');
  account.has_ended = fields.starts_with('Z') || fields.starts_with('X');
  constexpr std::uint64_t exiting_flag = 4;
  account.is_exiting = (number_in(word_at(fields, 6)) & exiting_flag) != 0;
  // For a kernel that has no schedstat.
  if (account.cpu == 0)
    account.cpu = from_clock_ticks(number_in(word_at(fields, 11)) + number_in(word_at(fields, 12)));
  account.page_faults = number_in(word_at(fields, 7)) + number_in(word_at(fields, 9));
  account.in_kernel = from_clock_ticks(number_in(word_at(fields, 12)));
  return true;
}

} // namespace

thread_account account_of_this_thread() {
  thread_account account;
  std::array<char, 96> text{};
  if (prctl(PR_GET_NAME, text.data()) == 0) account.name << text.data();
  account.cpu = read_clock(CLOCK_THREAD_CPUTIME_ID).value_or(0);
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  account.in_kernel = nanoseconds_of({usage.ru_stime.tv_sec, 1000 * usage.ru_stime.tv_usec});
  account.page_faults = static_cast<std::uint64_t>(usage.ru_minflt + usage.ru_majflt);
  account.blocks = static_cast<std::uint64_t>(usage.ru_nvcsw);
  account.preemptions = static_cast<std::uint64_t>(usage.ru_nivcsw);
  // A thread that never left its CPU has waited for one only at its start, and asking would take
  // half as long again as starting it did.
  if (account.blocks + account.preemptions != 0)
    account.runnable = number_in(word_at(input_file("/proc/thread-self/schedstat").read(text), 1));
  return account;
}

thread_list::thread_list(pid_t process, unsigned depth)
    : entries_((folder_of(process, depth) << "/task").c_str()),
      is_own_process_(process == getpid()), depth_(depth) {}

std::optional<pid_t> thread_list::next() {
  while (const std::optional<int> entry = entries_.next()) {
    if (depth_ == 0) return entry;
    last_in_proc_ = *entry;
    const auto ids =
        value_in_file((short_path() << *entry << "/status").c_str(), "NSpid:", entries_.folder());
    if (const std::uint64_t own = number_in(word_at(ids.view(), depth_, '\t')); own != 0)
      return static_cast<pid_t>(own);
  }
  return std::nullopt;
}

std::optional<int> numbered_entries::next() {
  for (;;) {
    if (unread_.empty()) {
      const long size =
          syscall(SYS_getdents64, folder_.descriptor(), entries_.data(), entries_.size());
      if (size <= 0) return std::nullopt;
      unread_ = {entries_.data(), static_cast<std::size_t>(size)};
    }
    const auto* entry = reinterpret_cast<const dirent64*>(unread_.data());
    unread_.remove_prefix(entry->d_reclen);
    if (const std::string_view name = &entry->d_name[0]; name[0] >= '0' && name[0] <= '9')
      return static_cast<int>(number_in(name));
  }
}

bool thread_list::update(pid_t thread, thread_account& account) const {
  const auto path_of = [entry = depth_ == 0 ? thread : last_in_proc_](std::string_view file) {
    return short_path() << entry << file;
  };
  std::array<char, 512> text{};
  const std::string_view times =
      input_file(path_of("/schedstat").c_str(), entries_.folder()).read(text);
  const auto exact = is_own_process_ ? read_clock(cpu_clock_of(thread)) : std::nullopt;
  const std::uint64_t cpu = exact.value_or(number_in(times));
  if (cpu == account.cpu && cpu != 0 && !account.is_running) return true;
  account.cpu = cpu;
  account.runnable = number_in(word_at(times, 1));

  if (!take_status_line(input_file(path_of("/stat").c_str(), entries_.folder()).read(text),
                        account))
    return false;
  account.is_exact = exact || !account.is_running;
  line_reader status(path_of("/status").c_str(), entries_.folder());
  while (auto line = status.next()) {
    const std::string_view key = take_word(*line, '\t');
    if (key == "voluntary_ctxt_switches:") account.blocks = number_in(*line);
    if (key == "nonvoluntary_ctxt_switches:") account.preemptions = number_in(*line);
  }
  return true;
}

std::optional<std::uint64_t> cpu_time_of(pid_t process) {
  clockid_t clock{};
  return clock_getcpuclockid(process, &clock) == 0 ? read_clock(clock) : std::nullopt;
}

std::uint64_t children_cpu_time_of(pid_t process) {
  std::array<char, 512> text{};
  const std::string_view line = input_file((folder_of(process) << "/stat").c_str()).read(text);
  const std::string_view fields = line.substr(line.rfind(')') + 1);
  return from_clock_ticks(number_in(word_at(fields, 14)) + number_in(word_at(fields, 15)));
}

unused_time unused_time_of(const cpu_mask& cpus) {
  constexpr unsigned idle = 4;
  constexpr unsigned idle_during_input = 5;
  constexpr unsigned stolen = 8;
  line_reader lines("/proc/stat");
  lines.next(); // the sum of all CPUs
  unused_time ticks;
  for (auto line = lines.next(); line && line->starts_with("cpu"); line = lines.next()) {
    if (!cpus.has(static_cast<unsigned>(number_in(line->substr(3))))) continue;
    ticks.idle += number_in(word_at(*line, idle)) + number_in(word_at(*line, idle_during_input));
    ticks.stolen += number_in(word_at(*line, stolen));
  }
  return {from_clock_ticks(ticks.idle), from_clock_ticks(ticks.stolen)};
}

std::uint64_t timer_tick() {
  timespec length{};
  clock_getres(CLOCK_MONOTONIC_COARSE, &length);
  return nanoseconds_of(length);
}

} // namespace tscope::kernel

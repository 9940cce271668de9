#include "trace/output/process_facts.hpp"

#include "kernel/proc_ids.hpp"
#include "support/environment.hpp"
#include "support/host_guard.hpp"
#include "support/nanoseconds.hpp"
#include "support/recorder_link.hpp"
#include "support/small_file.hpp"

#include <ratio>

namespace tscope::trace {
namespace {

std::int64_t read_clock(clockid_t which) {
  return static_cast<std::int64_t>(system_nanoseconds(which));
}

/// Word `index` of text with one space between words, as a number.
std::int64_t number_at(std::string_view text, unsigned index) {
  for (; index != 0; --index) text.remove_prefix(std::min(text.find(' '), text.size() - 1) + 1);
  std::int64_t number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

std::int64_t tick_ns() {
  return std::nano::den / sysconf(_SC_CLK_TCK);
}

struct process_status {
  char state = '?';
  pid_t parent = 0;
  std::int64_t threads = 0;
  std::int64_t born = 0; ///< up to one tick early
};

process_status status_of(pid_t pid) {
  const auto path = kernel::folder_of(pid) << "/stat";
  std::array<char, 1024> buffer{};
  std::string_view text = read_small_file(path.c_str(), buffer);
  // The fields follow the program's name, which may hold anything.
  const std::size_t name_end = text.rfind(") ");
  if (name_end == std::string_view::npos) return {};
  text.remove_prefix(name_end + 2);
  const std::int64_t boot = read_clock(CLOCK_REALTIME) - read_clock(CLOCK_BOOTTIME);
  return {text[0], static_cast<pid_t>(number_at(text, 1)), number_at(text, 17),
          boot + number_at(text, 19) * tick_ns()};
}

/// The kernel gives a birth only to 10 ms, in which a quick run can end and the next begin. The
/// time that this thread has run or been ready to gives a closer bound, if taken early.
constinit std::int64_t born_by = 0;

[[gnu::constructor(101)]] void note_birth() {
  // It would slow each process of a job, and those seldom write a log of their own.
  if (!variable(recorder_variable).empty()) return;
  const errno_guard keep_errno;
  std::array<char, 128> buffer{};
  const std::string_view times = read_small_file("/proc/thread-self/schedstat", buffer);
  const std::int64_t lived =
      read_clock(CLOCK_THREAD_CPUTIME_ID) + (times.empty() ? 0 : number_at(times, 1));
  born_by = read_clock(CLOCK_REALTIME) - lived;
}

} // namespace

bool has_other_threads() {
  return status_of(getpid()).threads != 1;
}

bool main_thread_has_ended() {
  return status_of(getpid()).state == 'Z';
}

bool was_alive_at(std::int64_t time) {
  const std::int64_t born = status_of(getpid()).born;
  const bool is_past = time <= read_clock(CLOCK_REALTIME);
  return is_past && ((born_by != 0 && time > born_by) || (born != 0 && time > born + tick_ns()));
}

bool is_self_or_ancestor_since(pid_t pid, std::int64_t time) {
  for (pid_t each = getpid(); each != 0;) {
    const process_status status = status_of(each);
    // A file's time may lag by a tick.
    if (each == pid) return status.born <= time + tick_ns();
    each = status.parent;
  }
  return false;
}

} // namespace tscope::trace

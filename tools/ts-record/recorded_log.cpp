#include "ts-record/recorded_log.hpp"

#include "common/log_input.hpp"
#include "common/options.hpp"
#include "support/log_path.hpp"
#include "text/escape.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

#include <filesystem>

#include <fcntl.h>

namespace tscope::tools {
namespace {

namespace fs = std::filesystem;
using eventlog::id_of;

bool is_file(const recorded_log& log) {
  std::error_code error;
  return !log.is_gone && fs::is_regular_file(fs::symlink_status(log.path, error));
}

/// Such as `env`, or a shell between a fork and an exec.
bool only_led_to_exec(const recorded_log& log) {
  if (!log.ended_in_exec || !log.is_closed || log.threads > 1 || log.duration_ns > 1'000'000'000 ||
      !is_file(log))
    return false;
  log_input input(log.path, log_input::access::once_through);
  unsigned markers = 0;
  for (eventlog::event each; input.scanner().next(each);)
    if (each.kind == id_of("message") || each.kind == id_of("scope_begin") ||
        each.kind == id_of("conjunction_begin") || (each.kind == id_of("marker") && ++markers > 1))
      return false;
  return true;
}

/// The last that the program's own process wrote, unless that was a script around a threaded one.
std::size_t main_log(const std::vector<recorded_log>& logs, pid_t program, bool is_script) {
  std::size_t chosen = 0;
  std::vector<std::size_t> threaded;
  for (std::size_t index = 0; index < logs.size(); ++index) {
    if (logs[index].process == program) chosen = index;
    if (logs[index].threads > 1) threaded.push_back(index);
  }
  return is_script && threaded.size() == 1 ? threaded.front() : chosen;
}

/// It replaces no file.
void move_log(recorded_log& log, const std::string& path) {
  std::error_code error;
  if (!log.is_closed || !is_file(log) || fs::exists(fs::symlink_status(path, error))) return;
  fs::rename(log.path, path, error);
  if (!error) log.path = path;
}

/// As the tracer names a child's log.
std::string with_pid(const std::string& path, pid_t process) {
  constexpr std::string_view extension = ".eventlog";
  const std::size_t stem_size = path.size() - (path.ends_with(extension) ? extension.size() : 0);
  return std::string(path).insert(stem_size, "." + std::to_string(process));
}

std::string short_path(const recorded_log& log) {
  std::error_code error;
  const std::string here = fs::current_path(error) / "";
  return log.path.starts_with(here) && !error ? log.path.substr(here.size()) : log.path;
}

bool can_be_read(const recorded_log& log) {
  std::error_code error;
  return !log.is_gone && fs::is_regular_file(log.path, error);
}

std::string describe(const recorded_log& log) {
  const std::string path = short_path(log);
  if (log.is_gone) return path + " has been removed or overwritten, so the log is lost";
  if (log.is_partial)
    return (can_be_read(log) ? "only the start of the run is in " : "the log is not whole in ") +
           path;
  if (!log.is_closed) return path + " is still being written";
  if (log.threads == 0) return "wrote " + path;
  if (log.processes > 1)
    return fmt::format("wrote {} ({} processes, {})", path, eventlog::with_commas(log.processes),
                       eventlog::brief_time(log.duration_ns));
  return fmt::format("wrote {} ({} thread{}, {})", path, log.threads, log.threads == 1 ? "" : "s",
                     eventlog::brief_time(log.duration_ns));
}

} // namespace

void inspect(recorded_log& log) {
  std::error_code error;
  log.is_gone = !fs::exists(log.path, error) || holds_other_data(log.path.c_str()) ||
                (can_be_read(log) && fs::is_empty(log.path, error));
  if (log.has_recorder || !log.is_closed || !is_file(log)) return;
  log_input input(log.path, log_input::access::once_through);
  for (eventlog::event each; input.scanner().next(each);) {
    if (each.kind == id_of("thread_create")) ++log.threads;
    if (each.kind == id_of("log_unfinished")) log.is_partial = true;
    log.duration_ns = std::max(log.duration_ns, each.time);
  }
  if (input.scanner().fault_count() != 0) log.is_partial = true;
}

void see_through_wrappers(std::vector<recorded_log>& logs, pid_t program, bool is_script) {
  if (logs.empty()) return;
  const recorded_log first = logs.front();
  std::swap(logs.front(), logs[main_log(logs, program, is_script)]);
  logs.erase(std::remove_if(logs.begin() + 1, logs.end(),
                            [](const recorded_log& each) {
                              std::error_code error;
                              return only_led_to_exec(each) && fs::remove(each.path, error);
                            }),
             logs.end());

  const char* pattern = std::getenv("TSCOPE_OUTPUT");
  if (pattern != nullptr && std::string_view(pattern).find("%p") != std::string_view::npos) {
    if (logs.front().process == first.process) move_log(logs.front(), first.path);
    return;
  }
  // Twice, since the name that one of them wants may be the main log's at first.
  for (int round = 0; round < 2; ++round) {
    for (recorded_log& each : std::span(logs).subspan(1))
      move_log(each, with_pid(first.path, each.process));
    move_log(logs.front(), first.path);
  }
}

void tell_of_logs(const std::vector<recorded_log>& logs, bool have_samples) {
  if (logs.empty()) {
    tell("no log was written");
    return;
  }
  std::vector<recorded_log> others(logs.begin() + 1, logs.end());
  std::ranges::stable_sort(others, std::greater{}, [](const recorded_log& each) {
    return std::pair(each.threads, each.duration_ns);
  });
  tell(describe(logs.front()));
  constexpr std::size_t most_listed = 4;
  for (const recorded_log& each : std::span(others).first(std::min(others.size(), most_listed)))
    tell(fmt::format("and for process {}, {}", each.process, describe(each)));
  if (others.size() > most_listed)
    tell(fmt::format("and {} more beside them", others.size() - most_listed));
  const bool is_other_busier =
      !others.empty() && logs.front().threads <= 1 && others.front().threads > 1;
  const recorded_log& suggested = is_other_busier ? others.front() : logs.front();
  if (can_be_read(suggested))
    tell(fmt::format("next: ts-stat {} (or {}ts-view, or threadscope)",
                     eventlog::shell_word(short_path(suggested)), have_samples ? "ts-prof, " : ""));
}

} // namespace tscope::tools

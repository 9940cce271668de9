#include "common/command.hpp"
#include "model/children.hpp"
#include "model/event_filter.hpp"
#include "support/supervisor.hpp"
#include "text/escape.hpp"
#include "text/typed_values.hpp"
#include "text/units.hpp"
#include "ts-record/destination.hpp"
#include "ts-record/observing.hpp"
#include "ts-record/preloading.hpp"
#include "ts-record/program.hpp"
#include "ts-record/recorders.hpp"
#include "ts-record/tree_notes.hpp"

#include <fmt/format.h>

#include <chrono>
#include <vector>

namespace {

using namespace tscope::tools;

/// Where PROGRAM is. What follows it is the program's own, and no parser of ours may touch it.
int index_of_program(int argc, char** argv) {
  for (int index = 1; index < argc; ++index) {
    const std::string_view word = argv[index];
    if (word == "--") return index + 1;
    if (!word.starts_with('-')) return index;
    if (word == "-o" || word == "--output" || word == "--ring" || word == "--pid" ||
        word == "--duration")
      ++index;
  }
  return argc;
}

struct request {
  std::string program_name;
  std::string output;
  std::string ring_size;
  pid_t process = 0;
  std::uint64_t duration = 0;
  bool samples = false;
  bool is_tree = false;
};

void check(const request& asked) {
  if ((asked.process != 0) == !asked.program_name.empty())
    throw usage_error(asked.process != 0
                          ? "--pid takes the place of a program, so give only one of them"
                          : "PROGRAM is required, or else --pid");
  if (asked.process != 0 && !asked.ring_size.empty())
    throw usage_error("--ring needs a program to start, and not --pid");
  if (asked.is_tree && !asked.ring_size.empty())
    throw usage_error("--ring works inside each process, and --tree from outside");
}

void arrange_settings(const request& asked) {
  if (asked.samples) setenv("TSCOPE_SAMPLE_HZ", "100", 0);
  if (!asked.ring_size.empty()) {
    setenv("TSCOPE_ON_FULL", "overwrite", 1);
    setenv("TSCOPE_BUFFER", asked.ring_size.c_str(), 1);
  }
  const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
  if (asked.duration != 0)
    setenv(tscope::end_variable,
           std::to_string(static_cast<std::uint64_t>(now.count()) + asked.duration).c_str(), 1);
}

tree_setting arrange_tree() {
  tree_setting tree{.environment = {}, .notes = make_note_box()};
  if (tree.notes != nullptr) preload_tree_hooks();
  for (char** each = environ; *each != nullptr; ++each) tree.environment.emplace_back(*each);
  return tree;
}

/// Unless the log that comes first is of the one child that did that work.
void suggest_tree(const child& program, const std::vector<recorded_log>& logs, char** arguments) {
  const std::uint64_t of_children = std::min(program.children_cpu(), program.total_cpu());
  if (logs.empty() || logs.front().process != program.pid() ||
      !tscope::eventlog::is_most_of_the_work(of_children, program.total_cpu() - of_children))
    return;
  std::string command;
  for (; *arguments != nullptr; ++arguments)
    command += " " + tscope::eventlog::shell_word(*arguments);
  tell(fmt::format(
      "child processes did {} of the work. For one log of them all: ts-record --tree --{}",
      tscope::eventlog::percentage(static_cast<double>(of_children) /
                                   static_cast<double>(program.total_cpu())),
      command));
}

/// The recorder takes the place of the program, and so gets Ctrl-C.
[[noreturn]] void attach(const request& asked, const inherited_signals& signals) {
  std::string name = name_of_observable(asked.process);
  std::ranges::replace(name, '/', '_');
  arrange_output(asked.output, name);
  arrange_settings(asked);
  std::vector<std::string> command = command_to_observe(asked.process, asked.is_tree);
  if (asked.duration == 0) tell("recording " + name + " until it ends, or Ctrl-C");
  recorders writers;
  child recorder({command[0]}, as_arguments(command).data(), signals, writers.socket_name());
  std::vector<recorded_log> logs = writers.follow(recorder);
  for (recorded_log& each : logs) inspect(each);
  tell_of_logs(logs, asked.samples);
  recorder.end_likewise();
}

[[noreturn]] void record(const request& asked, char** arguments,
                         const inherited_signals& signals) try {
  check(asked);
  if (asked.process != 0) attach(asked, signals);
  const program found = find_traceable(asked.program_name);
  if (found.is_static && !asked.ring_size.empty())
    throw program_error(program_error::cannot_run,
                        found.path + ": it is statically linked, so --ring cannot keep its events");
  if (found.is_static || asked.is_tree) require_own_proc();
  const std::optional<tree_setting> tree =
      asked.is_tree ? std::optional(arrange_tree()) : std::nullopt;
  arrange_output(asked.output, found.path);
  if (!tree) arrange_preloading(found.path);
  arrange_settings(asked);
  if (found.is_static && !tree)
    tell(asked.program_name + " is statically linked, so it is recorded from outside");
  recorders writers;
  child running(found, arguments, signals, writers.socket_name(), tree);
  if (!asked.ring_size.empty()) running.keep_signal(SIGUSR2);
  std::vector<recorded_log> logs = writers.follow(running);
  try {
    for (recorded_log& each : logs) inspect(each);
    see_through_wrappers(logs, running.pid(), found.is_script);
  } catch (const std::exception& error) {
    // The status is still to be the program's.
    tell(error);
  }
  if (running.ending() != "exit") tell(asked.program_name + " was ended by " + running.ending());
  tell_of_logs(logs, asked.samples);
  if (!tree) suggest_tree(running, logs, arguments);
  running.end_likewise();
} catch (const program_error& error) {
  tell(error.what());
  std::exit(error.status);
}

} // namespace

int main(int argc, char** argv) {
  const inherited_signals signals;
  request asked;
  command line("ts-record", "Runs an OpenMP or threaded program as it is, and writes its eventlog.",
               {"ts-record -- pigz -k big.tar",
                "ts-record --sample -o solve.eventlog -- ./solve input.txt",
                "ts-record --tree -- make -j8", "ts-record --sample --pid 4321 --duration 10s",
                "mpirun -n 4 ts-record -o run.%r.eventlog -- ./program"});
  line.add_optional_argument("PROGRAM", asked.program_name, "The program, and then its arguments");
  line.add_option("-o,--output", "LOG", "The log; %p is the pid, %h the host and %r the MPI rank",
                  [&](const std::string& path) { asked.output = path; });
  line.add_flag("--sample", asked.samples,
                "Also sample stacks, 100 times a second of CPU time, for ts-prof");
  line.add_flag("--tree", asked.is_tree,
                "Write one log for the program and all the processes that it starts");
  line.add_option("--ring", "SIZE",
                  "Keep only this much of each thread's latest events. SIGUSR2 writes a snapshot",
                  [&](const std::string& text) {
                    const std::uint64_t size = tscope::eventlog::parse_size(text).value_or(0);
                    if (size < std::uint64_t{64} << 10U || size > std::uint64_t{1} << 30U)
                      throw std::invalid_argument("expected a size from 64K to 1G, such as 4M");
                    asked.ring_size = text;
                  });
  line.add_option("--pid", "PID", "Record this running process from outside, in place of a program",
                  [&](const std::string& text) {
                    const std::uint64_t number = tscope::eventlog::parse_number(text).value_or(0);
                    if (number == 0 || number > std::numeric_limits<pid_t>::max())
                      throw std::invalid_argument("expected the number of a process");
                    asked.process = static_cast<pid_t>(number);
                  });
  line.add_option("--duration", "TIME", "Stop recording after this long. The program goes on",
                  [&](const std::string& text) {
                    asked.duration = tscope::eventlog::parse_time(text).value_or(0);
                    if (asked.duration < 1'000'000 || asked.duration > std::uint64_t{1} << 60U)
                      throw std::invalid_argument("expected a time of at least 1ms, such as 10s");
                  });
  const int program_at = index_of_program(argc, argv);
  return line.run(std::min(program_at + 1, argc), argv,
                  [&]() -> exit_status { record(asked, argv + program_at, signals); });
}

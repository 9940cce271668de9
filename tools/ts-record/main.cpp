#include "common/command.hpp"
#include "support/environment.hpp"
#include "text/typed_values.hpp"
#include "ts-record/as_cpus.hpp"
#include "ts-record/child.hpp"
#include "ts-record/closing_message.hpp"
#include "ts-record/destination.hpp"
#include "ts-record/running_process.hpp"

#include <poll.h>

#include <algorithm>
#include <limits>

namespace {

using namespace tscope::tools;

struct request {
  std::string program_name;
  std::string output;
  std::string ring_size;
  pid_t process = 0;
  std::uint64_t duration = 0;
  std::uint64_t delay = 0;
  unsigned as_cpus = 0;
  bool samples = false;
  bool no_samples = false;
  bool is_tree = false;
};

void check(const request& asked) {
  if ((asked.process != 0) == !asked.program_name.empty())
    throw usage_error(asked.process != 0
                          ? "--pid takes the place of a program, so give only one of them"
                          : "PROGRAM is required, or else --pid");
  if (asked.process != 0 && asked.as_cpus != 0)
    throw usage_error("--as-cpus is only for a program that ts-record starts, not for --pid");
  if (asked.samples && asked.no_samples)
    throw usage_error("give only one of --sample and --no-sample");
}

std::uint64_t time_in(const std::string& text) {
  const std::uint64_t time = tscope::eventlog::parse_time(text).value_or(0);
  if (time < 1'000'000 || time > std::uint64_t{1} << 60U)
    throw std::invalid_argument(
        "expected a time with its unit, such as 10s, of at least 1ms and at most 30 years");
  return time;
}

recorder start_recorder(const request& asked, pid_t root, const std::string& log, char** command) {
  std::vector<std::pair<std::string, std::string>> settings;
  if (asked.no_samples) settings.emplace_back("TSCOPE_SAMPLE_HZ", "off");
  const std::uint64_t rate =
      tscope::eventlog::parse_number(tscope::variable("TSCOPE_SAMPLE_HZ")).value_or(0);
  if (asked.samples && (rate == 0 || rate > tscope::max_sample_hz))
    settings.emplace_back("TSCOPE_SAMPLE_HZ", "100");
  if (!asked.ring_size.empty()) {
    settings.emplace_back("TSCOPE_ON_FULL", "overwrite");
    settings.emplace_back("TSCOPE_BUFFER", asked.ring_size);
  }
  const char* const attaching = asked.is_tree ? "attached-tree" : "attached";
  std::vector<std::string> arguments{asked.process != 0 ? attaching : "started",
                                     std::to_string(root),
                                     as_pattern(log),
                                     "-1",
                                     std::to_string(asked.delay),
                                     std::to_string(asked.duration)};
  for (; *command != nullptr; ++command) arguments.emplace_back(*command);
  return {arguments, settings};
}

/// Returns once the log is closed, and the program has ended if there is one.
void follow(child& running, recorder& writer) {
  while (writer.descriptor() >= 0 || (running.pid() != 0 && !running.has_ended())) {
    std::array<pollfd, 2> watched{
        {{running.descriptor(), POLLIN, 0}, {writer.descriptor(), POLLIN, 0}}};
    poll(watched.data(), watched.size(), -1);
    if (watched[1].revents != 0) {
      writer.take_outcome();
      if (!writer.outcome()) tell("the recorder has died, so the log ends here");
    }
    if (!running.take_signals()) writer.send_signal(SIGTERM);
    if (running.take_kept_signal()) writer.send_signal(SIGUSR2);
  }
}

[[noreturn]] void record(const request& asked, char** arguments,
                         const inherited_signals& signals) try {
  check(asked);
  const bool is_attaching = asked.process != 0;
  const program found = is_attaching ? program{name_of_observable(asked.process), ""}
                                     : find_traceable(asked.program_name);
  std::string name = found.path;
  if (is_attaching) std::ranges::replace(name, '/', '_');
  if (asked.as_cpus != 0) act_as_on(asked.as_cpus);
  child running(is_attaching ? nullptr : &found, arguments, signals);
  const pid_t root = is_attaching ? asked.process : running.pid();
  const std::string log = path_of_log(asked.output, name, arguments, root);
  if (!found.obstacle.empty())
    tell(asked.program_name + " " + found.obstacle + ", so it is recorded from outside");
  if (is_attaching && asked.duration == 0) tell("recording " + name + " until it ends, or Ctrl-C");
  recorder writer = start_recorder(asked, root, log, arguments);
  const std::optional<std::string> address = writer.await_address();
  if (!address) throw std::runtime_error("the recorder could not start, so nothing was run");
  running.start(*address, writer);
  if (!asked.ring_size.empty()) running.keep_signal(SIGUSR2);
  follow(running, writer);
  if (!is_attaching && running.ending() != "exit")
    tell(asked.program_name + " was ended by " + running.ending());
  tell_of_log(log, writer.outcome(), !asked.ring_size.empty(), asked.duration != 0);
  if (is_attaching) std::exit(writer.outcome() && writer.outcome()->is_whole ? 0 : 1);
  running.end_likewise();
} catch (const program_error& error) {
  tell(error.what());
  std::exit(error.status);
}

} // namespace

int main(int argc, char** argv) {
  const inherited_signals signals;
  request asked;
  command line(
      "ts-record", "Runs a program as it is, and writes one eventlog of it and its descendants.",
      {"ts-record -- pigz -k big.tar", "ts-record --sample -o solve.eventlog -- ./solve input.txt",
       "ts-record -- make -j8", "ts-record --as-cpus 64 -- xz -T0 -k big.tar",
       "ts-record --pid 4321 --duration 10s",
       "mpirun -n 4 ts-record -o run.%r.eventlog -- ./program"});
  line.add_optional_argument("PROGRAM", asked.program_name, "The program, and then its arguments");
  line.add_option("-o,--output", "LOG", "The log; %p is the pid, %h the host and %r the MPI rank",
                  [&](const std::string& path) { asked.output = path; });
  line.add_flag("--sample", asked.samples,
                "Sample stacks with a signal of ours, where the kernel does not sample them");
  line.add_flag("--no-sample", asked.no_samples, "Take no samples");
  line.add_flag("--tree", asked.is_tree, "With --pid, record the process's descendants too");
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
  line.add_option(
      "--as-cpus", "N",
      "Run it as on a machine with N CPUs, so that it starts the threads that it would there",
      [&](const std::string& text) {
        const std::uint64_t number = tscope::eventlog::parse_number(text).value_or(0);
        if (number == 0 || number > tscope::most_told_cpus)
          throw std::invalid_argument("expected a number of CPUs from 1 to 1024");
        asked.as_cpus = static_cast<unsigned>(number);
      });
  line.add_option("--delay", "TIME", "Start the log after this long",
                  [&](const std::string& text) { asked.delay = time_in(text); });
  line.add_option("--duration", "TIME",
                  "End the log after this long. Until then it goes on for descendants too",
                  [&](const std::string& text) { asked.duration = time_in(text); });
  const int program_at = line.index_of_program(argc, argv);
  return line.run(std::min(program_at + 1, argc), argv,
                  [&]() -> exit_status { record(asked, argv + program_at, signals); });
}

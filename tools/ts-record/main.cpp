#include "common/command.hpp"
#include "text/parse_size.hpp"
#include "ts-record/destination.hpp"
#include "ts-record/preloading.hpp"
#include "ts-record/program.hpp"
#include "ts-record/recorders.hpp"

#include <vector>

namespace {

using namespace tscope::tools;

/// Where PROGRAM is. What follows it is the program's own, and no parser of ours may touch it.
int index_of_program(int argc, char** argv) {
  for (int index = 1; index < argc; ++index) {
    const std::string_view word = argv[index];
    if (word == "--") return index + 1;
    if (!word.starts_with('-')) return index;
    if (word == "-o" || word == "--output" || word == "--ring") ++index;
  }
  return argc;
}

struct request {
  std::string program_name;
  std::string output;
  std::string ring_size;
  bool wants_libomp = false;
  bool keeps_libgomp = false;
  bool samples = false;
};

[[noreturn]] void record(const request& asked, char** arguments,
                         const inherited_signals& signals) try {
  if (asked.wants_libomp && asked.keeps_libgomp)
    throw usage_error("--libomp and --keep-libgomp contradict each other");
  const program found = find_traceable(asked.program_name);
  arrange_output(asked.output, found.path);
  arrange_preloading(found.path, asked.wants_libomp);
  if (asked.samples) setenv("TSCOPE_SAMPLE_HZ", "100", 0);
  if (!asked.ring_size.empty()) {
    setenv("TSCOPE_ON_FULL", "overwrite", 1);
    setenv("TSCOPE_BUFFER", asked.ring_size.c_str(), 1);
  }
  recorders writers;
  child running(found.path, arguments, signals, writers.socket_name());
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
               "  ts-record -- pigz -k big.tar\n"
               "  ts-record --sample -o solve.eventlog -- ./solve input.txt\n"
               "  mpirun -n 4 ts-record -o run.%r.eventlog -- ./program");
  line.add_argument("PROGRAM", asked.program_name, "The program, and then its arguments");
  line.add_option("-o,--output", "LOG", "The log; %p is the pid, %h the host and %r the MPI rank",
                  [&](const std::string& path) { asked.output = path; });
  line.add_flag("--sample", asked.samples,
                "Also sample stacks, 100 times a second of CPU time, for ts-prof");
  line.add_option("--ring", "SIZE",
                  "Keep only this much of each thread's latest events. SIGUSR2 writes a snapshot",
                  [&](const std::string& text) {
                    const std::uint64_t size = tscope::eventlog::parse_size(text).value_or(0);
                    if (size < std::uint64_t{64} << 10U || size > std::uint64_t{1} << 30U)
                      throw std::invalid_argument("expected a size from 64K to 1G, such as 4M");
                    asked.ring_size = text;
                  });
  line.add_flag("--libomp", asked.wants_libomp,
                "Run GCC's OpenMP on LLVM's libomp, which can change the program's results");
  line.add_flag("--keep-libgomp", asked.keeps_libgomp,
                "Leave the program on its own OpenMP runtime, as is the default");
  const int program_at = index_of_program(argc, argv);
  return line.run(std::min(program_at + 1, argc), argv,
                  [&]() -> exit_status { record(asked, argv + program_at, signals); });
}

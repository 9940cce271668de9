// The method: alternate the two sides, and take the median of the ratios.
#pragma once

#include "tests/support/process.hpp"

#include <functional>

namespace tscope::bench {

using testing::strings;

/// One run's figure.
using side = std::function<double()>;

struct comparison {
  double ours;
  double peer;
  double ratio; ///< ours over the peer's
  double least_ratio;
  double most_ratio;
};

comparison compare(const side& ours, const side& peer, int pairs = 11);

/// Prints a row whose target is a ratio of at most `limit`.
void report(const std::string& work, const comparison& result, const std::string& unit,
            const std::string& peer, double limit);
void report_figure(const std::string& work, const std::string& figure, const std::string& target,
                   bool is_met);
/// Counts them with each size as the last argument. The larger does the work `more` times more.
void report_instructions(const std::string& work, const strings& command, long smaller, long larger,
                         long more, int limit);
void report_skipped(const std::string& work, const std::string& why);

/// The outcome of a run that must succeed.
testing::outcome run_checked(const testing::scratch& folder, const strings& command,
                             const strings& variables = {});

/// In a fresh folder, with the commands and the tests' programs on the path.
testing::outcome run_script(const std::string& script, strings variables = {});

/// The start of a script, after which every CPU has a busy process until the script ends.
inline constexpr std::string_view beside_busy_processes =
    "for each in $(seq $(nproc)); do sh -c 'while kill -0 $PPID; do :; done' >&- 2>&- & done; ";

/// A side whose figure is the first number that `command` prints, in a fresh folder each time.
side printed_by(const strings& command, const strings& variables = {});

/// Seconds for a script, whose files are gone again before the next run.
side timed(const testing::scratch& folder, const std::string& script,
           std::size_t bytes_written = 0);

/// For just before a run that writes this much. A virtual machine gives free memory back to its
/// host within seconds, and then takes several times longer to write a file into it.
void warm_page_cache(std::size_t bytes);

std::string tool(const std::string& command);
std::string workload(const std::string& name);
bool has_workload(const std::string& name);
int allowed_cpu_count();

void bench_events();
void bench_scheduler();
void bench_lifetime();
void bench_tools();
void bench_record();
void bench_tree();
void bench_kernel();
void bench_causes();
void bench_openmp();
void bench_stat();
void bench_mpi();
void bench_postgres();
void bench_runtimes();
void bench_forecast();
void bench_programs();
void bench_scale();
void bench_guard();
void bench_profile();
void bench_report();
void bench_view();
void bench_sql();

} // namespace tscope::bench

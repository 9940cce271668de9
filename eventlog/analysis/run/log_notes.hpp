#pragma once

#include "format/kinds.hpp"
#include "model/logged_commands.hpp"

#include <map>
#include <optional>
#include <set>
#include <string>

namespace tscope::eventlog {

/// What a log says of itself. It is gathered in a pass in any order.
struct log_notes {
  logged_commands commands;
  /// TSCOPE_EVENTS.
  std::optional<std::string> classes;
  /// What the tracer has said that the log lacks.
  std::set<std::string> gaps;
  std::uint64_t excerpt_from = 0;
  /// The coarsest at which the tracer folded, or 0.
  std::uint64_t grain = 0;
  bool has_folded_forks = false;
  /// Whether the user asked for samples, of which there may still be none.
  bool wants_samples = false;
  /// GHC's, should a log not say.
  std::uint64_t sample_interval = 1'000'000;
  std::uint64_t buffer_size = 0;
  /// OMP_NUM_THREADS, or 0.
  std::size_t openmp_threads = 0;
  /// From ts-record --as-cpus, or 0.
  unsigned as_cpus = 0;
  /// Of any one thread, since it started.
  std::uint64_t most_page_faults = 0;
  /// A log without the kernel's accounts tells of its CPUs only by their clocks.
  unsigned cpus_with_clocks = 0;
  /// Of MPI, by their contexts. With several jobs, it is empty.
  std::map<std::uint32_t, std::uint32_t> ranks;
  std::set<std::uint32_t> rank_numbers;
  bool has_several_jobs = false;

  void add(const event& each);
  void add_setting(const event& each);

  static bool is_of_samples(std::string_view gap) { return gap.starts_with("samples"); }
  static bool leaves_times_right(std::string_view gap) {
    return is_of_samples(gap) || gap.starts_with("names") ||
           gap.starts_with("the sites of waits in") || gap.starts_with("wakers") ||
           gap.starts_with("hooks in");
  }

  [[nodiscard]] bool records(std::string_view event_class) const {
    return !classes || classes->find(event_class) != std::string::npos;
  }
};

} // namespace tscope::eventlog

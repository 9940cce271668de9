#include "analysis/run/log_notes.hpp"

#include <charconv>
#include <ratio>

namespace tscope::eventlog {

void log_notes::add_setting(const event& each) {
  const std::string_view variable = value_of<"setting", "variable">(each).bytes;
  const std::string_view value = value_of<"setting", "value">(each).bytes;
  if (variable == "TSCOPE_EVENTS") classes = value;
  if (variable == "TSCOPE_SAMPLE_HZ") wants_samples = true;
  if (variable == "TSCOPE_BUFFER") std::from_chars(value.begin(), value.end(), buffer_size);
  if (variable == "OMP_NUM_THREADS") std::from_chars(value.begin(), value.end(), openmp_threads);
  if (variable == "TSCOPE_AS_CPUS") std::from_chars(value.begin(), value.end(), as_cpus);
}

void log_notes::add(const event& each) {
  commands.add(each);
  switch (each.kind) {
  case id_of("excerpt"): excerpt_from = std::max(excerpt_from, each.time); break;
  case id_of("grain"): grain = std::max(grain, get<"grain", "duration_ns">(each)); break;
  case id_of("folded_counts"):
    has_folded_forks = has_folded_forks || get<"folded_counts", "tasks">(each) != 0 ||
                       get<"folded_counts", "taken_back">(each) != 0;
    break;
  case id_of("mpi_rank"):
    if (rank_numbers.size() == no_engine) break;
    if (!rank_numbers.insert(get<"mpi_rank", "rank">(each)).second) has_several_jobs = true;
    ranks[get<"mpi_rank", "context">(each)] = get<"mpi_rank", "rank">(each);
    if (has_several_jobs) ranks.clear();
    break;
  case id_of("time_profile_begin"):
    sample_interval = std::clamp<std::uint64_t>(get<"time_profile_begin", "interval_ns">(each), 1,
                                                std::nano::den);
    break;
  case id_of("thread_account"):
    most_page_faults = std::max(most_page_faults, get<"thread_account", "page_faults">(each));
    break;
  case id_of("cpu_offset"): ++cpus_with_clocks; break;
  case id_of("marker"): {
    constexpr std::size_t most_gaps = 16;
    const std::string_view text = value_of<"marker", "text">(each).bytes;
    if (text.starts_with(gap_marker) && gaps.size() < most_gaps)
      gaps.emplace(text.substr(gap_marker.size()));
    break;
  }
  case id_of("setting"): add_setting(each); break;
  default: break;
  }
}

} // namespace tscope::eventlog

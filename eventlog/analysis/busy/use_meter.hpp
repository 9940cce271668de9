// The time on a CPU that samples show not to be useful: spinning, contending and streaming.
#pragma once

#include "analysis/profile/cost_centres.hpp"
#include "analysis/profile/sample_marks.hpp"
#include "timeline/graph/occupancy.hpp"
#include "timeline/graph/signals.hpp"
#include "timeline/graph/thread_table.hpp"

#include <set>

namespace tscope::eventlog {

/// Where a sample is, in the program's own code.
struct sampled_code {
  std::string function;
  /// Without its folder.
  std::string file;
  std::uint32_t line = 0;
  std::string module;
  /// The function of a standard library that it has called, if it is in one.
  std::string call;
  /// That is in the C library.
  bool calls_libc = false;
  /// The one that it is in, at the end of those calls.
  std::string innermost{};
  /// `file`, with its folder.
  std::string path{};

  [[nodiscard]] std::string described() const {
    return function.substr(0, 80) +
           (line != 0 ? " (" + file + ":" + std::to_string(line) + ")" : "");
  }
  auto operator<=>(const sampled_code&) const = default;
};

using samples_by_code = std::map<sampled_code, std::uint64_t>;

struct spin_figures {
  /// The CPU time that has been taken out of runs, by thread and by engine, and when.
  std::map<std::pair<std::uint32_t, std::uint16_t>, std::uint64_t> sampled;
  std::vector<std::uint64_t> by_slice;
  samples_by_code loops;
  std::map<sample_use, std::uint64_t> ways;
  /// Those that are in a function which, by its name, takes a lock.
  std::uint64_t for_locks = 0;
  /// Of the others. Each counts once for every thread that spun.
  samples_by_function meanwhile;
};

/// One thread's use of some bytes of a contended line.
struct line_access {
  std::uint64_t line;
  std::uint32_t thread;
  std::uint8_t offset;
  std::uint8_t size;
  sample_use use;
  storage_kind storage;
  std::string variable;
  sampled_code by;

  auto operator<=>(const line_access&) const = default;
};

/// The samples in one call of the C library that contend for a lock inside it.
struct hidden_lock {
  std::uint64_t on_cpu = 0;
  std::uint64_t in_kernel = 0;
  std::set<std::uint32_t> threads;
  samples_by_code callers;
};

struct stream_figures {
  std::uint64_t samples = 0;
  std::set<std::uint64_t> regions;
  std::set<std::uint32_t> threads;
};

struct use_figures {
  /// The CPU time for which a sample stands.
  std::uint64_t interval = 0;
  /// Those that the recorder has looked into.
  std::uint64_t samples = 0;
  spin_figures spins;
  std::map<line_access, std::uint64_t> accesses;
  /// By the call.
  std::map<std::string, hidden_lock> hidden_locks;
  /// By the function.
  std::map<std::string, stream_figures> streams;
  /// By what they were in. `none` is a fault.
  std::map<sample_use, samples_by_function> in_kernel;

  [[nodiscard]] std::uint64_t time_of(std::uint64_t count) const { return count * interval; }
  [[nodiscard]] std::uint64_t in_kernel_for(sample_use use) const {
    const auto found = in_kernel.find(use);
    return found != in_kernel.end() ? count_of(found->second) : 0;
  }
};

class use_meter {
public:
  use_meter(time_window window, std::size_t slices, std::uint64_t interval);

  void on(const graph::spun& spin);

  /// `doer` runs on the sample's engine, or is stopped there to spin.
  void add(const event& sample, const sample_marks& marks, const cost_centre_table& centres,
           const graph::context& doer, const graph::occupancy& cpus);

  use_figures finish() { return std::move(figures_); }

private:
  void add_contention(const sample_marks& marks, sampled_code code, std::uint32_t thread);
  /// Null beyond a limit on all the tables together.
  template <class Table> Table::mapped_type* entry(Table& table, const Table::key_type& key);

  time_window window_;
  use_figures figures_;
  std::size_t entries_ = 0;
};

} // namespace tscope::eventlog

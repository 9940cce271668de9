// Threads that keep their CPUs while they wait. The cause is what the others do meanwhile.
#include "analysis/findings/finding.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

#include <rule_list.hpp>

namespace tscope::eventlog {
namespace {

/// By a part of the name of the spinning code's module or function.
std::string_view setting_against(std::string_view spinner) {
  static constexpr auto settings = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"openblas", "set OPENBLAS_THREAD_TIMEOUT=4, or for small matrices OPENBLAS_NUM_THREADS=1"},
      {"libgomp", "set OMP_WAIT_POLICY=passive"},
      {"libomp", "set KMP_BLOCKTIME=0"},
      {"libiomp", "set KMP_BLOCKTIME=0"},
      {"libtbb", "give oneTBB fewer and longer loops, or fewer threads with global_control"},
      {"rocksdb", "set RocksDB's enable_write_thread_adaptive_yield to false"},
      {"onnxruntime", "set ONNX Runtime's session.intra_op.allow_spinning to 0"},
      {"ggml", "give llama.cpp --poll 0"},
  });
  for (const auto& [part, setting] : settings)
    if (spinner.find(part) != std::string_view::npos) return setting;
  return "have the loop block, as on a condition variable";
}

std::string_view way_of(const spin_figures& spins) {
  if (spins.ways.empty()) return "";
  if (commonest(spins.ways) == sample_use::yield) return ", calling sched_yield";
  return commonest(spins.ways) == sample_use::poll ? ", polling" : "";
}

/// The sums of the waits, and the row that has most.
struct spinning_rows {
  std::uint64_t time = 0;
  const wait_figures* top = nullptr;
  std::set<std::uint32_t> awaited;

  explicit spinning_rows(const run_figures& run) {
    for (const wait_figures& row : run.waits.rows) {
      if (row.why != spinning) continue;
      time += row.wait.total;
      if (top == nullptr || row.wait.total > top->wait.total) top = &row;
      for (const auto& [cause, part] : row.causes)
        if (run.share_of_run(part) >= threshold::worth_naming) awaited.insert(cause.thread);
    }
  }
};

/// The loop in words, and all the names that it goes by. Samples tell it from a wrapper of the
/// yield.
std::pair<std::string, std::string> loop_at(const site& place, const spin_figures& spins) {
  const site_name& name = place.name;
  if (!spins.loops.empty()) {
    const sampled_code& code = commonest(spins.loops);
    return {" in " + code.described(), code.module + code.function + name.title};
  }
  const bool has_line = name.line != 0 && !name.function.empty();
  return {has_line
              ? fmt::format(" in {} ({})", without_template_arguments(name.function).substr(0, 80),
                            name.location())
              : at_site(place),
          name.title + name.function};
}

void find_spinning(findings& found) {
  const run_figures& run = found.run();
  const spinning_rows rows(run);
  if (rows.top == nullptr || !run.kernel) return;
  const spin_figures& spins = run.busy.spins;
  // A wait goes on while its thread has no CPU.
  const std::uint64_t spun = std::min(rows.time, run.kernel->traced.spinning);
  const auto [loop, names] = loop_at(*rows.top->place, spins);
  std::uint64_t samples = 0;
  for (const auto& [code, count] : spins.loops) samples += count;
  const bool is_for_lock = ratio(spins.for_locks, samples) >= threshold::most;

  const auto cause = run.main_cause_of(*rows.top);
  std::string meanwhile = named_functions(" Meanwhile the others run", spins.meanwhile);
  if (meanwhile.empty())
    meanwhile = cause ? " Meanwhile " + cause->first + " is at work."
                      : " No other thread in the log works meanwhile.";
  const std::string remedy =
      is_for_lock ? "Hold that lock for less time, or give each thread data of its own."
                  : fmt::format("{}To free the CPUs, though not to gain speed, {}.",
                                cause ? "Share that work among the threads, or shorten it. " : "",
                                setting_against(names));
  found.add(ratio(spun, found.engines()),
            {.kind = "spinning",
             .place = rows.top->place->index != 0 ? rows.top->place : nullptr,
             .example = rows.top->longest.window,
             .text = fmt::format("Threads spin for {} ({} of the CPUs' time){}{}{}.{}",
                                 brief_time(spun), percentage(ratio(spun, run.capacity())),
                                 is_for_lock ? " for a lock," : "", loop, way_of(spins), meanwhile),
             .remedy = remedy,
             .explains = {.threads = rows.awaited}});
}

} // namespace

const rule rules::spinning_threads{generality::mechanism, find_spinning};

} // namespace tscope::eventlog

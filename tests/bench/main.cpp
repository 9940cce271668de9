// Runs the named groups of benchmarks, or all.
#include "tests/bench/measure.hpp"

#include <algorithm>
#include <cstdio>

int main(int argc, char** argv) try {
  using namespace tscope::bench;
  const std::vector<std::pair<std::string, void (*)()>> groups{
      {"events", bench_events},     {"scheduler", bench_scheduler}, {"lifetime", bench_lifetime},
      {"tools", bench_tools},       {"record", bench_record},       {"kernel", bench_kernel},
      {"causes", bench_causes},     {"openmp", bench_openmp},       {"stat", bench_stat},
      {"mpi", bench_mpi},           {"forecast", bench_forecast},   {"profile", bench_profile},
      {"programs", bench_programs}, {"scale", bench_scale},         {"guard", bench_guard},
      {"report", bench_report},     {"tree", bench_tree},           {"view", bench_view},
      {"sql", bench_sql},           {"postgres", bench_postgres},   {"runtimes", bench_runtimes}};
  const strings chosen(argv + 1, argv + argc);
  for (const std::string& name : chosen)
    if (std::ranges::none_of(groups, [&](const auto& group) { return group.first == name; }))
      throw std::invalid_argument("no group is named " + name);
  for (const auto& [name, run] : groups)
    if (chosen.empty() || std::ranges::count(chosen, name) != 0) run();
} catch (const std::exception& error) {
  (void)std::fprintf(stderr, "bench: %s\n", error.what());
  return 1;
}

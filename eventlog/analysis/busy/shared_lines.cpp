#include "analysis/busy/shared_lines.hpp"

#include <ranges>

namespace tscope::eventlog {
namespace {

using counted_access = std::pair<const line_access, std::uint64_t>;

std::uint64_t bytes_of(const line_access& access) {
  return (access.size >= line_size ? ~std::uint64_t{0} : (std::uint64_t{1} << access.size) - 1)
         << access.offset;
}

/// Each byte that one thread writes and another uses.
std::uint64_t truly_shared_bytes(std::span<const counted_access* const> line) {
  std::map<std::uint32_t, std::uint64_t> used;
  std::uint64_t written = 0;
  for (const counted_access* each : line) {
    used[each->first.thread] |= bytes_of(each->first);
    if (each->first.use != sample_use::read) written |= bytes_of(each->first);
  }
  std::uint64_t once = 0;
  std::uint64_t twice = 0;
  for (const std::uint64_t bytes : used | std::views::values) {
    twice |= once & bytes;
    once |= bytes;
  }
  return twice & written;
}

void include(shared_data& into, std::span<const counted_access* const> line) {
  const std::uint64_t truly_shared = truly_shared_bytes(line);
  for (const counted_access* each : line) {
    const auto& [access, count] = *each;
    into.samples += count;
    if ((bytes_of(access) & truly_shared) != 0) into.truly_shared += count;
    if (access.use == sample_use::atomic) into.atomic += count;
    into.lines.insert(access.line);
    into.threads.insert(access.thread);
    into.storage = access.storage;
    if (!access.variable.empty()) into.variables[access.variable] += count;
    (access.use == sample_use::read ? into.readers : into.writers)[access.by] += count;
  }
}

} // namespace

std::vector<shared_data> shared_data_in(const use_figures& figures) {
  std::map<std::uint64_t, std::vector<const counted_access*>> lines;
  for (const counted_access& each : figures.accesses) lines[each.first.line].push_back(&each);
  std::map<std::string, shared_data> by_function;
  for (const auto& [number, line] : lines) {
    samples_by_function functions;
    for (const counted_access* each : line) functions[each->first.by.function] += each->second;
    include(by_function[commonest(functions)], line);
  }
  std::vector<shared_data> all;
  for (auto& [function, its] : by_function)
    if (its.samples >= threshold::fewest_samples)
      all.emplace_back(std::move(its)).function = function;
  std::ranges::stable_sort(all, std::greater{}, &shared_data::samples);
  return all;
}

} // namespace tscope::eventlog

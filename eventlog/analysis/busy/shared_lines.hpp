// Contended cache lines, grouped by the data in them.
#pragma once

#include "analysis/busy/use_meter.hpp"

namespace tscope::eventlog {

struct shared_data {
  /// The one that hits it most.
  std::string function;
  std::uint64_t samples = 0;
  /// Those whose bytes another thread uses too, where one of the two writes them.
  std::uint64_t truly_shared = 0;
  std::uint64_t atomic = 0;
  std::set<std::uint64_t> lines;
  std::set<std::uint32_t> threads;
  storage_kind storage = storage_kind::none;
  samples_by_function variables;
  samples_by_code writers;
  samples_by_code readers;

  [[nodiscard]] bool is_false() const { return ratio(truly_shared, samples) < threshold::most; }
};

/// Lines count together if the same code hits them most, as it does those of an array. The most
/// samples first.
std::vector<shared_data> shared_data_in(const use_figures& figures);

/// The key with the greatest count. The table must have one.
template <class Table> const Table::key_type& commonest(const Table& counts) {
  return std::ranges::max_element(counts, {}, [](const auto& each) { return each.second; })->first;
}

} // namespace tscope::eventlog

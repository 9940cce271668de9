#include "adapters/tbb/task_types.hpp"

#include <algorithm>
#include <cstring>
#include <string_view>

namespace tscope::adapters::tbb {
namespace {

bool take_prefix(std::string_view& text, std::string_view prefix) {
  const bool has_it = text.starts_with(prefix);
  if (has_it) text.remove_prefix(prefix.size());
  return has_it;
}

/// Mangled. It is empty in a program without RTTI.
std::string_view type_of(const void* object) {
  const auto* const type = (*static_cast<const char* const* const* const*>(object))[-1];
  std::string_view name = type != nullptr ? type[1] : "";
  take_prefix(name, "*");
  return name;
}

/// Of the built-in type that the text starts with, or 0.
std::size_t size_of_type(std::string_view type) {
  std::size_t size = 1;
  for (const std::string_view letters : {"bach", "st", "ijf", "lmxydP"}) {
    if (!type.empty() && letters.find(type.front()) != std::string_view::npos) return size;
    size *= 2;
  }
  return 0;
}

template <class Word> Word word_at(const char* place) {
  Word word = 0;
  std::memcpy(&word, place, sizeof word);
  return word;
}

/// A `blocked_range` has its end, its beginning and its grain. This moves on past it.
template <class Value> double grains_in(const char*& range, std::size_t step) {
  const Value length = word_at<Value>(range) - word_at<Value>(range + sizeof(Value));
  const auto grain = word_at<std::size_t>(range + 2 * sizeof(Value));
  range += 2 * sizeof(Value) + sizeof grain;
  return static_cast<double>(length) / static_cast<double>(step * std::max<std::size_t>(grain, 1));
}

double grains_in(const char* range, std::string_view type) {
  int dimensions = 1;
  if (take_prefix(type, "15blocked_range2dI"))
    dimensions = 2;
  else if (take_prefix(type, "15blocked_range3dI"))
    dimensions = 3;
  else if (!take_prefix(type, "13blocked_rangeI"))
    return 0;
  if (take_prefix(type, "P") || take_prefix(type, "N9__gnu_cxx17__normal_iteratorIP")) {
    take_prefix(type, "K");
    const std::size_t step = size_of_type(type);
    return step != 0 ? grains_in<std::uintptr_t>(range, step) : 0;
  }
  double grains = 1;
  for (; dimensions != 0; --dimensions) {
    if (take_prefix(type, "i") || take_prefix(type, "j"))
      grains *= grains_in<std::uint32_t>(range, 1);
    else if (std::ranges::any_of("lmxy", [&](char each) { return take_prefix(type, {&each, 1}); }))
      grains *= grains_in<std::uint64_t>(range, 1);
    else
      return 0;
  }
  return grains;
}

/// What a partitioner makes at the least, for each thread. The simple one cuts down to the grain.
double chunks_by_partitioner(std::string_view type) {
  const std::string_view name = type.substr(0, type.rfind("_partitioner"));
  if (name.ends_with("auto")) return 64;
  if (name.ends_with("affinity")) return 512;
  return name.ends_with("static") ? 1 : 0;
}

} // namespace

bool is_delegated(const void* task) {
  return type_of(task).ends_with("delegated_taskE");
}

bool is_run_and_awaited(const void* task) {
  return type_of(task).find("19function_stack_task") <= std::size("N3tbb6detail2d1");
}

std::uint32_t pieces_of_a_chunk(const void* root, int (*threads_of_arena)(const void*)) {
  // The range is the first member after the task's own.
  constexpr std::size_t size_of_task = 64;
  constexpr double most_pieces = 1 << 20;
  std::string_view type = type_of(root);
  if (!take_prefix(type, "N3tbb6detail2d1") ||
      !(take_prefix(type, "9start_forINS1_") || take_prefix(type, "12start_reduceINS1_") ||
        take_prefix(type, "26start_deterministic_reduceINS1_")))
    return 1;
  const double grains = grains_in(static_cast<const char*>(root) + size_of_task, type);
  const double chunks = chunks_by_partitioner(type) * threads_of_arena(nullptr);
  return chunks != 0 ? static_cast<std::uint32_t>(std::clamp(grains / chunks, 1.0, most_pieces))
                     : 1;
}

} // namespace tscope::adapters::tbb

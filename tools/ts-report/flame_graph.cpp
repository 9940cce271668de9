#include "ts-report/flame_graph.hpp"

#include "analysis/profile/profile_views.hpp"

namespace tscope::tools {
namespace {

using namespace eventlog;

std::size_t nodes_in(const call_node& node, std::uint64_t least_time) {
  std::size_t count = 1;
  for (const call_node& child : node.children)
    count += child.total.time >= least_time ? nodes_in(child, least_time) : 0;
  return count;
}

/// Divide and conquer would otherwise bury its leaves. The C++ library's helpers come again in a
/// stack with no recursion.
profile without_recursion(const profile& samples) {
  profile folded;
  folded.functions = samples.functions;
  folded.total = samples.total;
  for (const auto& [state, cost] : samples.states) {
    sampled_state plain;
    for (std::size_t depth = state.frames.size(); depth != 0; --depth) {
      const std::uint32_t function = state.frames[depth - 1].function;
      const bool is_helper = samples.functions[function].name.starts_with("std::") &&
                             (plain.frames.empty() || plain.frames.back().function != function);
      if (!is_helper)
        plain.frames.erase(std::ranges::find(plain.frames, function, &stack_frame::function),
                           plain.frames.end());
      plain.frames.push_back({function, 0});
    }
    std::ranges::reverse(plain.frames);
    folded.states[plain] += cost;
  }
  return folded;
}

} // namespace

void write_flame_graph(json_writer& json, const profile& samples) {
  constexpr std::size_t longest_name = 100;
  constexpr std::size_t most_nodes = 20'000;
  const call_node root =
      tree_of(without_recursion(samples), path_filter(samples, std::nullopt), false);
  std::uint64_t least_time = 1;
  while (nodes_in(root, least_time) > most_nodes) least_time *= 2;
  std::map<std::uint32_t, std::size_t> numbers;
  std::vector<std::string> names{"all"};
  const auto write_node = [&](const auto& self, const call_node& node) -> void {
    if (&node != &root && numbers.try_emplace(node.function, names.size()).second)
      names.push_back(samples.functions[node.function].name.substr(0, longest_name));
    json.list([&] {
      json.value(&node != &root ? numbers[node.function] : 0).value(node.total.samples);
      for (const call_node& child : node.children)
        if (child.total.time >= least_time) self(self, child);
    });
  };
  json("cpu_ns", samples.total.time).key("root");
  write_node(write_node, root);
  json("names", names);
}

} // namespace tscope::tools

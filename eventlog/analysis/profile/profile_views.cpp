#include "analysis/profile/profile_views.hpp"

#include "text/source_place.hpp"

#include <utility>

namespace tscope::eventlog {
namespace {

void charge_to(costs& row, const sampled_state& state, const weight& cost, bool is_innermost) {
  if (is_innermost) row.own += cost;
  row.on_stack += cost;
  if (state.is_in_gc) row.in_gc += cost;
}

void sort_children(call_node& node) {
  std::ranges::stable_sort(node.children, std::greater{},
                           [](const call_node& each) { return each.total.time; });
  for (call_node& child : node.children) sort_children(child);
}

/// A scope knows its function's bare name, which for a lambda is that of an operator.
bool belongs_to(const profiled_scope& scope, const profiled_function& function) {
  // One that messages mark has no place in the source.
  if (scope.function.empty() && scope.file.empty()) return !scope.name.empty();
  if (!function.file.empty() && file_name_of(function.file) != file_name_of(scope.file))
    return false;
  const std::string whole = "::" + without_template_arguments(function.name);
  const std::string bare = without_template_arguments(scope.function);
  return whole.ends_with("::" + bare) || (bare == "operator()" && whole.ends_with('}'));
}

} // namespace

std::vector<function_row> rows_of(const profile& samples) {
  std::vector<function_row> rows(samples.functions.size());
  std::vector<std::map<std::uint32_t, std::uint64_t>> lines(rows.size());
  std::vector<const sampled_state*> last_charged(rows.size());
  for (const auto& [state, cost] : samples.states) {
    for (const stack_frame& frame : state.frames) {
      if (std::exchange(last_charged[frame.function], &state) == &state) continue;
      charge_to(rows[frame.function], state, cost, &frame == state.frames.data());
      lines[frame.function][frame.line] += cost.time;
    }
  }
  for (std::uint32_t function = 0; function < rows.size(); ++function) {
    rows[function].function = function;
    if (!lines[function].empty())
      rows[function].line = std::ranges::max_element(lines[function], {}, [](const auto& each) {
                              return each.second;
                            })->first;
  }
  std::ranges::stable_sort(rows, std::greater{}, [](const function_row& each) {
    return std::pair(each.own.time, each.on_stack.time);
  });
  return rows;
}

path_filter::path_filter(const profile& samples, const std::optional<text_pattern>& pattern)
    : on_a_path_(samples.functions.size()) {
  for (const profiled_function& each : samples.functions)
    matches_.push_back(!pattern || pattern->is_found_in(each.name));
  for (const auto& [state, cost] : samples.states)
    if (keeps(state))
      for (const stack_frame& frame : state.frames) on_a_path_[frame.function] = true;
}

bool path_filter::keeps(const sampled_state& state) const {
  return std::ranges::any_of(state.frames,
                             [this](const stack_frame& each) { return matches_[each.function]; });
}

call_node tree_of(const profile& samples, const path_filter& paths, bool is_bottom_up) {
  call_node root{.own = {}, .total = samples.total, .is_kept = true, .children = {}};
  for (const auto& [state, cost] : samples.states) {
    const bool is_kept = paths.keeps(state);
    call_node* node = &root;
    for (std::size_t step = 0; step < state.frames.size(); ++step) {
      const std::size_t depth = is_bottom_up ? step : state.frames.size() - 1 - step;
      const std::uint32_t function = state.frames[depth].function;
      const auto known = std::ranges::find(node->children, function, &call_node::function);
      node = known != node->children.end() ? &*known : &node->children.emplace_back();
      node->function = function;
      node->total += cost;
      node->is_kept = node->is_kept || is_kept;
      if (depth == 0) node->own += cost;
    }
  }
  sort_children(root);
  return root;
}

std::map<std::pair<std::uint32_t, std::uint32_t>, weight> calls_of(const profile& samples,
                                                                   const path_filter& paths) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, weight> calls;
  std::set<std::pair<std::uint32_t, std::uint32_t>> kept;
  for (const auto& [state, cost] : samples.states) {
    std::set<std::pair<std::uint32_t, std::uint32_t>> in_stack;
    for (std::size_t depth = 1; depth < state.frames.size(); ++depth)
      in_stack.emplace(state.frames[depth].function, state.frames[depth - 1].function);
    for (const auto& call : in_stack) calls[call] += cost;
    if (paths.keeps(state)) kept.merge(in_stack);
  }
  std::erase_if(calls, [&](const auto& each) { return !kept.contains(each.first); });
  return calls;
}

expansion expand(const profile& samples, std::uint32_t function) {
  expansion parts;
  std::vector<bool> is_own;
  is_own.reserve(samples.scopes.size());
  for (const profiled_scope& each : samples.scopes)
    is_own.push_back(belongs_to(each, samples.functions[function]));
  for (const auto& [state, cost] : samples.states) {
    const auto frame = std::ranges::find(state.frames, function, &stack_frame::function);
    if (frame == state.frames.end()) continue;
    std::vector<std::uint32_t> open;
    for (const std::uint32_t scope : state.scopes) {
      if (!is_own[scope]) continue;
      // One that comes again is of a deeper call.
      open.erase(std::ranges::find(open, scope), open.end());
      open.push_back(scope);
    }
    for (costs* row : {&parts.scopes[open], &parts.lines[frame->line]})
      charge_to(*row, state, cost, frame == state.frames.begin());
  }
  return parts;
}

} // namespace tscope::eventlog

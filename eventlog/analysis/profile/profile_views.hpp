// Ways to look at a profile. Each share is of the whole profile, whatever a view leaves out.
#pragma once

#include "analysis/profile/profile.hpp"

#include <set>

namespace tscope::eventlog {

/// `own` is as the innermost frame, `on_stack` anywhere, once however deep it recurses, and `in_gc`
/// the part of that during a collection.
struct costs {
  weight own;
  weight on_stack;
  weight in_gc;
};

struct function_row : costs {
  std::uint32_t function = 0;
  /// Where it was most often, or 0.
  std::uint32_t line = 0;
};

/// By `own`, greatest first.
std::vector<function_row> rows_of(const profile& samples);

/// Whether a stack goes through a function that matches. With no pattern, all do.
class path_filter {
public:
  path_filter(const profile& samples, const std::optional<text_pattern>& pattern);
  [[nodiscard]] bool keeps(const sampled_state& state) const;
  [[nodiscard]] bool keeps(std::uint32_t function) const { return on_a_path_[function]; }

private:
  std::vector<bool> matches_;
  std::vector<bool> on_a_path_;
};

struct call_node {
  std::uint32_t function = 0;
  weight own;
  weight total;
  bool is_kept = false;
  /// Greatest first.
  std::vector<call_node> children;
};

/// Its root stands for the whole. Bottom-up, a node's children are its callers.
call_node tree_of(const profile& samples, const path_filter& paths, bool is_bottom_up);

/// The time for which each call, from caller to callee, was on the stack.
std::map<std::pair<std::uint32_t, std::uint32_t>, weight> calls_of(const profile& samples,
                                                                   const path_filter& paths);

/// One function's time, by the innermost of its own scopes and by its lines.
struct expansion {
  /// Its open scopes, outermost first.
  std::map<std::vector<std::uint32_t>, costs> scopes;
  std::map<std::uint32_t, costs> lines;
};

expansion expand(const profile& samples, std::uint32_t function);

} // namespace tscope::eventlog

#include "analysis/profile/profile_text.hpp"

#include "text/escape.hpp"
#include "text/source_place.hpp"
#include "text/table.hpp"
#include "text/units.hpp"
#include "timeline/sites/distribution.hpp"

#include <fmt/format.h>

namespace tscope::eventlog {
namespace {

/// Graphviz also reads backslashes and HTML entities in a label.
std::string dot_text(std::string_view text) {
  std::string safe;
  for (const char letter : printable(text.substr(0, 200))) {
    if (letter == '"' || letter == '\\') safe += '\\';
    safe += letter;
    if (letter == '&') safe += "amp;";
  }
  return safe;
}

} // namespace

double profile_text::share(const weight& cost) const {
  return ratio(cost.time, samples_->total.time);
}

bool profile_text::is_shown(const function_row& row) const {
  return share(row.on_stack) >= style_.threshold && paths_.keeps(row.function);
}

std::string profile_text::heading() const {
  return fmt::format("{:.2f} seconds of CPU time ({:.2f} seconds GC), in {} samples\n",
                     ratio(samples_->total.time, 1e9), ratio(samples_->in_gc.time, 1e9),
                     samples_->total.samples);
}

std::string profile_text::cell(const weight& cost) const {
  return percentage(share(cost)) + (style_.shows_counts ? fmt::format(" ({})", cost.samples) : "");
}

std::vector<std::string> profile_text::cells(const costs& row, std::string what) const {
  return {cell(row.own), cell(row.on_stack), cell(row.in_gc), std::move(what)};
}

std::string profile_text::place_of(const function_row& row) const {
  const profiled_function& function = samples_->functions[row.function];
  if (style_.shows_lines && row.line != 0) return location_of(function.file, row.line);
  return function.name.starts_with('[') ? "" : function.module;
}

std::string profile_text::flat() const {
  table rows("rrrl", {"cur", "stack", "GC", "function", style_.shows_lines ? "line" : "module"});
  weight hidden;
  std::size_t hidden_count = 0;
  for (const function_row& each : rows_) {
    if (!is_shown(each)) {
      hidden += each.own;
      ++hidden_count;
      continue;
    }
    table::row row = cells(each, samples_->functions[each.function].name);
    row.push_back(place_of(each));
    rows.add(std::move(row));
  }
  if (hidden_count != 0)
    rows.add({cell(hidden), "", "", fmt::format("({} not shown)", hidden_count)});
  return heading() + rows.text();
}

std::string profile_text::tree(bool is_bottom_up) const {
  table rows("rrl", {"stack", "cur",
                     is_bottom_up ? "function, and under it its callers"
                                  : "function, and under it its callees"});
  std::vector<std::string> places(rows_.size());
  for (const function_row& each : rows_)
    if (style_.shows_lines) places[each.function] = "  " + place_of(each);
  const auto add_children = [&](const auto& self, const call_node& parent,
                                std::size_t depth) -> void {
    for (const call_node& each : parent.children) {
      if (!each.is_kept || share(each.total) < style_.threshold) continue;
      rows.add({cell(each.total), each.own.samples != 0 ? cell(each.own) : "",
                std::string(2 * depth, ' ') + samples_->functions[each.function].name +
                    places[each.function]});
      self(self, each, depth + 1);
    }
  };
  add_children(add_children, tree_of(*samples_, paths_, is_bottom_up), 0);
  return heading() + rows.text();
}

std::string profile_text::parts_of(const function_row& whole) const {
  const profiled_function& function = samples_->functions[whole.function];
  const expansion parts = expand(*samples_, whole.function);
  table rows("rrrl", {"cur", "stack", "GC", ""});
  rows.add(cells(whole, function.name));
  for (const auto& [open, cost] : parts.scopes) {
    std::string path;
    for (const std::uint32_t scope : open)
      path += (path.empty() ? "  scope " : " > ") + samples_->scopes[scope].name;
    if (!open.empty() || parts.scopes.size() > 1)
      rows.add(cells(cost, open.empty() ? "  outside its scopes" : path));
  }
  for (const auto& [line, cost] : parts.lines)
    if (share(cost.on_stack) >= style_.threshold)
      rows.add(cells(cost, line != 0 ? "  " + location_of(function.file, line)
                                     : "  (no lines: build it with -g)"));
  return rows.text();
}

std::string profile_text::expanded(const std::string& name) const {
  std::string text;
  for (const function_row& each : rows_)
    if (("::" + samples_->functions[each.function].name).ends_with("::" + name))
      text += "\n" + parts_of(each);
  if (text.empty())
    throw std::runtime_error("no sample has a function \"" + name +
                             "\"; without --expand, ts-prof lists them");
  return heading() + text;
}

std::string profile_text::dot() const {
  std::string text = "digraph calls {\n  node [shape=box, style=filled, fontname=sans];\n  edge "
                     "[fontname=sans];\n";
  std::vector<bool> has_node(rows_.size());
  for (const function_row& each : rows_) {
    if (!(has_node[each.function] = is_shown(each))) continue;
    // One hue, from white to a blue that black text still stands out on.
    text += fmt::format("  f{} [label=\"{}{}\\n{} cur, {} stack\", fillcolor=\"0.58 {:.2f} 1\"];\n",
                        each.function, dot_text(samples_->functions[each.function].name),
                        style_.shows_lines ? "\\n" + dot_text(place_of(each)) : "", cell(each.own),
                        cell(each.on_stack),
                        0.2 * share(each.on_stack) + 0.5 * std::sqrt(share(each.own)));
  }
  for (const auto& [call, cost] : calls_of(*samples_, paths_))
    if (has_node[call.first] && has_node[call.second])
      text += fmt::format("  f{} -> f{} [label=\" {}\", penwidth={:.1f}];\n", call.first,
                          call.second, cell(cost), 1 + 3 * share(cost));
  return text + "}\n";
}

std::string profile_text::folded() const {
  std::vector<std::string> names;
  for (const profiled_function& each : samples_->functions)
    std::ranges::replace(names.emplace_back(printable(each.name)), ';', ':');
  std::map<std::string, std::uint64_t> stacks;
  for (const auto& [state, cost] : samples_->states) {
    if (!paths_.keeps(state)) continue;
    std::string line;
    for (std::size_t depth = state.frames.size(); depth != 0; --depth)
      line.append(names[state.frames[depth - 1].function]).append(depth != 1 ? ";" : "");
    stacks[line] += cost.samples;
  }
  std::string text;
  for (const auto& [line, count] : stacks) text += fmt::format("{} {}\n", line, count);
  return text;
}

std::string table_of_counters(const profile& samples) {
  // Totals wrap round, so a program can subtract.
  std::vector<std::pair<std::string, std::int64_t>> counters(samples.counters.begin(),
                                                             samples.counters.end());
  std::ranges::stable_sort(counters, std::greater{}, [](const auto& each) { return each.second; });
  table rows("rl", {"count", "counter"});
  for (const auto& [name, total] : counters) rows.add({std::to_string(total), name});
  return rows.text();
}

} // namespace tscope::eventlog

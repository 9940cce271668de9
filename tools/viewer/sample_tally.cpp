#include "viewer/sample_tally.hpp"

namespace tscope::viewer {
namespace {

using namespace eventlog;

constexpr std::uint64_t longer_than_any_log = std::uint64_t{1} << 62U;

/// The number of `contended_line`. The functions are numbered from 1.
constexpr std::uint32_t contention = 0;
constexpr std::size_t longest_name = 100;

std::string name_of(std::uint32_t function, const profile& samples) {
  return function == contention ? std::string(contended_line)
                                : samples.functions[function - 1].name;
}

/// Outermost first. Divide and conquer would otherwise bury its leaves. The C++ library's helpers
/// come again in a stack with no recursion.
std::vector<std::uint32_t> without_recursion(const sampled_state& state, const profile& samples) {
  std::vector<std::uint32_t> plain;
  for (std::size_t depth = state.frames.size(); depth != 0; --depth) {
    const std::uint32_t function = state.frames[depth - 1].function + 1;
    const bool is_helper = samples.functions[function - 1].name.starts_with("std::") &&
                           (plain.empty() || plain.back() != function);
    if (!is_helper) plain.erase(std::ranges::find(plain, function), plain.end());
    plain.push_back(function);
  }
  if (state.is_contended) plain.push_back(contention);
  return plain;
}

/// Its source is its line with the most samples.
void write_function(json_writer& json, const profiled_function& function,
                    const std::map<std::uint32_t, std::uint64_t>& samples_by_line) {
  json("name", function.name.substr(0, longest_name));
  if (function.is_own) json("is_own", true);
  if (const std::uint32_t line = samples_by_line.empty() ? 0 : commonest(samples_by_line);
      line != 0)
    json.key("source").list([&] { json.value(function.file).value(line); });
}

} // namespace

sample_tally::sample_tally(const header& declared) {
  builder_.begin_log(declared);
}

void sample_tally::start(time_window window, detail wanted) {
  builder_.set_window(window);
  if (!wanted.has_times) step_ = longer_than_any_log;
  builder_.watch_with([this, window, wanted](std::uint64_t time, std::uint16_t engine,
                                             std::uint32_t context, const sampled_state& state) {
    const std::uint32_t node = node_for(state);
    count({time - window.from, engine, wanted.has_contexts ? context : 0, node});
    follow(engine, time, node);
    if (state.is_contended || all().functions[state.frames.front().function].name == "<spinning>")
      note({time - window.from, engine, state.is_contended});
  });
}

/// Beyond a limit, a new callee counts as its caller.
std::uint32_t sample_tally::node_for(const sampled_state& state) {
  constexpr std::size_t most_nodes = 50'000;
  const auto [known, is_new] = node_of_state_.try_emplace(&state);
  if (!is_new) return known->second;
  std::uint32_t& node = known->second;
  for (const std::uint32_t function : without_recursion(state, builder_.result())) {
    const std::pair call(node, function);
    if (!node_numbers_.contains(call)) {
      if (nodes_.size() == most_nodes) break;
      nodes_.push_back(call);
      node_numbers_[call] = static_cast<std::uint32_t>(nodes_.size());
    }
    node = node_numbers_[call];
  }
  return node;
}

void sample_tally::follow(std::uint16_t engine, std::uint64_t time, std::uint32_t node) {
  if (engine >= streaks_.size()) streaks_.resize(engine + 1U);
  streaks& its = streaks_[engine];
  std::vector<std::uint32_t> stack;
  for (; node != 0; node = nodes_[node - 1].first) stack.push_back(node);
  std::ranges::reverse(stack);
  std::size_t same = 0;
  if (time - its.last_at <= 3 * interval())
    while (same < std::min(stack.size(), its.open.size()) && its.open[same].first == stack[same])
      ++same;
  end_streaks(engine, same);
  for (const std::uint32_t each : std::span(stack).subspan(same))
    its.open.emplace_back(each, time - std::min(interval() / 2, time));
  its.last_at = time;
}

void sample_tally::end_streaks(std::uint16_t engine, std::size_t kept) {
  streaks& its = streaks_[engine];
  for (const auto& [node, since] : std::span(its.open).subspan(kept))
    by_call_[{node, engine}].offer({{since, its.last_at + interval() / 2 + 1}, engine});
  its.open.resize(kept);
}

examples_by_lead sample_tally::examples() {
  examples_by_lead found;
  for (std::size_t engine = 0; engine < streaks_.size(); ++engine)
    end_streaks(static_cast<std::uint16_t>(engine), 0);
  for (const auto& [call, its] : by_call_) {
    found[lead_to("function", name_of(nodes_[call.first - 1].second, all()))].add(its);
    found[lead_to("call", std::to_string(call.first) + ":" + std::to_string(call.second))] = its;
  }
  return found;
}

void sample_tally::note(const mark& one) {
  constexpr std::size_t most_marks = 20'000;
  if (marks_seen_++ % marks_per_kept_ == 0) marks_.push_back(one);
  if (marks_.size() < most_marks) return;
  for (std::size_t index = 0; index < most_marks / 2; ++index) marks_[index] = marks_[2 * index];
  marks_.resize(most_marks / 2);
  marks_per_kept_ *= 2;
}

void sample_tally::count(key sample) {
  constexpr std::size_t most_counts = 100'000;
  sample.time -= sample.time % step_;
  ++counts_[sample];
  while (counts_.size() > most_counts && step_ < longer_than_any_log) {
    step_ = std::max<std::uint64_t>(2 * step_, 1U << 20U);
    for (auto [finer, samples] : std::exchange(counts_, {}))
      counts_[{finer.time - finer.time % step_, finer.engine, finer.context, finer.node}] +=
          samples;
  }
}

void sample_tally::write(json_writer& json) const {
  const profile& samples = builder_.result();
  if (counts_.empty()) {
    json.value(nullptr);
    return;
  }
  json.object([&] {
    json("interval_ns", interval())("step_ns", step_);
    std::vector<std::map<std::uint32_t, std::uint64_t>> lines(samples.functions.size());
    for (const auto& [state, cost] : samples.states)
      for (const stack_frame& each : state.frames) lines[each.function][each.line] += cost.samples;
    json.key("functions").list([&] {
      json.object([&] { json("name", contended_line); });
      for (std::size_t index = 0; index < lines.size(); ++index)
        json.object([&] { write_function(json, samples.functions[index], lines[index]); });
    });
    json.key("marks").list(marks_, [&](const mark& each) {
      json.value(each.time).value(each.engine).value(int{each.is_contended});
    });
    json.key("nodes").list(nodes_,
                           [&](const auto& each) { json.value(each.first).value(each.second); });
    json.key("samples").list(counts_, [&](const auto& each) {
      const auto& [time, engine, context, node] = each.first;
      json.value(time).value(engine).value(context).value(node).value(each.second);
    });
  });
}

} // namespace tscope::viewer

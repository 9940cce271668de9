#include "viewer/sample_tally.hpp"

namespace tscope::viewer {
namespace {

using namespace eventlog;

constexpr std::uint64_t longer_than_any_log = std::uint64_t{1} << 62U;

/// Outermost first. Divide and conquer would otherwise bury its leaves. The C++ library's helpers
/// come again in a stack with no recursion.
std::vector<std::uint32_t> without_recursion(const sampled_state& state, const profile& samples) {
  std::vector<std::uint32_t> plain;
  for (std::size_t depth = state.frames.size(); depth != 0; --depth) {
    const std::uint32_t function = state.frames[depth - 1].function;
    const bool is_helper = samples.functions[function].name.starts_with("std::") &&
                           (plain.empty() || plain.back() != function);
    if (!is_helper) plain.erase(std::ranges::find(plain, function), plain.end());
    plain.push_back(function);
  }
  return plain;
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
    count({time - window.from, engine, wanted.has_contexts ? context : 0, node_for(state)});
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
  constexpr std::size_t longest_name = 100;
  const profile& samples = builder_.result();
  if (counts_.empty()) {
    json.value(nullptr);
    return;
  }
  json.object([&] {
    json("interval_ns", samples.total.time / samples.total.samples)("step_ns", step_);
    json.key("functions").list(samples.functions, [&](const profiled_function& each) {
      json.value(each.name.substr(0, longest_name));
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

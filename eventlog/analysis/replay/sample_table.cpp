#include "analysis/replay/sample_table.hpp"

namespace tscope::eventlog::replay {
namespace {

constexpr std::uint64_t lock_bit = std::uint64_t{1} << 63U;

std::uint64_t key_of(std::uint64_t base_key, std::uint8_t size_class) {
  return base_key | std::uint64_t{size_class} << 52U;
}

} // namespace

/// Its memory is bounded by that of the table of cost centres, since unknown ones are not kept.
std::uint32_t sample_table::function_of(std::uint32_t centre, const cost_centre_table& centres) {
  if (const auto known = by_centre_.find(centre); known != by_centre_.end()) return known->second;
  const auto [named, is_new] =
      by_name_.try_emplace(without_template_arguments(centres.at(centre).label),
                           static_cast<std::uint32_t>(functions_.size()));
  if (is_new) functions_.push_back({named->first, centres.is_own(centre)});
  if (centres.has(centre)) by_centre_[centre] = named->second;
  return named->second;
}

std::uint32_t sample_table::stack_of(const event& sample, const cost_centre_table& centres) {
  constexpr std::size_t most_frames = 1'000'000;
  constexpr std::size_t cost_of_a_stack = 16;
  std::vector<std::uint32_t> stack;
  if (const auto own = centres.own_centre_in(sample)) stack.push_back(function_of(*own, centres));
  for_each_centre(sample, [&](std::uint32_t centre) {
    const std::uint32_t next = function_of(centre, centres);
    if (std::ranges::find(stack, next) == stack.end()) stack.push_back(next);
  });
  if (frames_kept_ >= most_frames && stack.size() > 1 && !by_functions_.contains(stack))
    stack.resize(1);
  const auto [known, is_new] =
      by_functions_.try_emplace(stack, static_cast<std::uint32_t>(stacks_.size()));
  if (is_new) {
    frames_kept_ += stack.size() + cost_of_a_stack;
    stacks_.push_back(std::move(stack));
  }
  return known->second;
}

std::uint32_t sample_table::new_group() {
  constexpr std::size_t most_groups = 200'000;
  if (totals_.size() == most_groups) return none;
  totals_.push_back(0);
  return static_cast<std::uint32_t>(totals_.size() - 1);
}

std::uint32_t sample_table::group_for(std::uint64_t key) {
  if (const auto known = keyed_groups_.find(key); known != keyed_groups_.end())
    return known->second;
  const std::uint32_t fresh = new_group();
  if (fresh != none) keyed_groups_[key] = fresh;
  return fresh;
}

void sample_table::count_in_activity(std::uint64_t base_key, std::uint8_t size_class,
                                     std::uint32_t stack) {
  count(group_for(base_key), stack);
  count(group_for(key_of(base_key, size_class)), stack);
}

void sample_table::count_under_lock(std::uint32_t lock, std::uint32_t stack) {
  count(group_for(lock_bit | lock), stack);
}

std::uint32_t sample_table::find_group(std::uint64_t key) const {
  const auto known = keyed_groups_.find(key);
  return known != keyed_groups_.end() ? known->second : none;
}

std::uint32_t sample_table::group_of_activity(std::uint64_t base_key,
                                              std::uint8_t size_class) const {
  const std::uint32_t of_size = group_of_size(base_key, size_class);
  return of_size != none && totals_[of_size] >= enough ? of_size : find_group(base_key);
}

std::uint32_t sample_table::group_of_size(std::uint64_t base_key, std::uint8_t size_class) const {
  return find_group(key_of(base_key, size_class));
}

std::uint32_t sample_table::group_of_lock(std::uint32_t lock) const {
  return find_group(lock_bit | lock);
}

void sample_table::count(std::uint32_t group, std::uint32_t stack) {
  constexpr std::size_t most_tallies = 500'000;
  if (group == none) return;
  const std::uint64_t key = std::uint64_t{group} << 32U | stack;
  tally* sum = tallies_.size() < most_tallies ? tallies_.insert(key).first : tallies_.find(key);
  if (sum == nullptr) return;
  *sum = {group, stack, sum->count + 1};
  ++totals_[group];
}

} // namespace tscope::eventlog::replay

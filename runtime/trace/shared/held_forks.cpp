#include "trace/shared/held_forks.hpp"

namespace tscope::trace {

void held_forks::site_slot::sum_recent() {
  duration_sums conjunctions;
  duration_sums conjuncts;
  std::uint64_t as_spark = 0;
  for (const auto [first, second] : std::span(recent).first(std::exchange(recent_count, 0))) {
    as_spark += first;
    conjunctions.add(first + second);
    conjuncts.add_two(first, second);
    sums.conjunct_sizes.add(first);
    sums.conjunct_sizes.add(second);
  }
  sums.as_spark += as_spark;
  sums.conjunctions.include(conjunctions);
  sums.conjuncts.include(conjuncts);
}

char* held_forks::encode(char* at, std::uint16_t engine) const {
  for (std::size_t index = 0; index < max_sites; ++index) {
    if (site_keys_[index] == 0) continue;
    site_slot slot = slots_[index].sums;
    slot.sum_recent();
    if (slot.sums.conjunctions.count != 0)
      at = eventlog::encode<"folded_forks">(
          at, calls_[0].time,
          std::string_view(reinterpret_cast<const char*>(&slot.sums), sizeof slot.sums));
  }

  for (std::size_t index = 0; index <= last_; ++index) {
    const call& each = calls_[index];
    if (index != 0 && each.key == ~calls_[index - 1].key) {
      at = eventlog::encode<"conjunct_end">(at, each.time, ~each.key);
      at = eventlog::encode<"spark_fizzle">(at, each.time, calls_[index - 1].spark, engine);
    } else if (index != 0) {
      at = eventlog::encode<"conjunction_begin">(at, each.time, each.key, each.site);
      at = eventlog::encode<"spark_create">(at, each.time);
      at = eventlog::encode<"conjunction_spark">(at, each.time, each.key, each.spark);
    }
    if (each.folded == 0) continue;
    const std::uint64_t end =
        index != last_ ? calls_[index + 1].time : std::max(joined_at_, each.time);
    const std::uint64_t length = end - each.time;
    at = eventlog::encode<"folded_stretch">(
        at, end, length, length, length - std::min(each.off_path, length), 0,
        std::min(each.folded, length), 0, each.folded_site, 0, 0);
  }
  return at;
}

/// The caller finds out afterwards whether the engine has interfered.
[[gnu::no_sanitize("thread")]] void held_forks::copy_from(held_forks& other) {
  using word [[gnu::may_alias]] = std::uint64_t;
  const auto acquire = [](auto& count) {
    return std::atomic_ref(count).load(std::memory_order_acquire);
  };
  last_ = acquire(other.last_);
  std::ranges::transform(other.site_keys_, site_keys_.begin(), acquire);
  const auto* from = reinterpret_cast<const volatile word*>(&other);
  for (std::size_t index = offsetof(held_forks, joined_at_) / sizeof(word);
       index < sizeof other / sizeof(word); ++index)
    reinterpret_cast<word*>(this)[index] = from[index];
}

} // namespace tscope::trace

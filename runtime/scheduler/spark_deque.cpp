#include "scheduler/spark_deque.hpp"

#include "scheduler/process_fence.hpp"

namespace tscope::detail {

spark_deque::split spark_deque::sharing(std::uint32_t top, std::uint32_t end) const {
  const std::uint32_t shared = std::min(count_between(top, end), most_shared_);
  return {top, shared, most_shared_ == usually_shared && shared == usually_shared};
}

bool spark_deque::finish_push() {
  const std::uint32_t end = bottom.load(std::memory_order_relaxed);
  for (;;) {
    const split seen = load_ends();
    // If thieves take it before it is out again, it had room after all.
    if (end - seen.top > capacity) return pop() == nullptr;
    if (swap_ends(seen, sharing(seen.top, end))) return true;
  }
}

bool spark_deque::finish_pop() {
  const std::uint32_t index = bottom.load(std::memory_order_relaxed);
  for (;;) {
    const split seen = load_ends();
    const bool is_stolen = index + 1 == seen.top;
    // A thief may have read the top slot. Moving the top makes its swap fail, whatever comes next.
    const bool is_last = index == seen.top;
    if (!swap_ends(seen, sharing(is_last ? index + 1 : seen.top, index))) continue;
    if (is_stolen || is_last) bottom.store(index + 1, std::memory_order_release);
    return !is_stolen;
  }
}

spark* spark_deque::steal() {
  const split seen = load_ends();
  if (seen.shared == 0) return nullptr;
  spark* oldest = at(seen.top);
  return swap_ends(seen, {seen.top + 1, seen.shared - 1, seen.may_hide}) ? oldest : nullptr;
}

void spark_deque::force_sharing() {
  const split seen = load_ends();
  if (seen.shared != 0 || !seen.may_hide || seen.is_claimed) return;
  const split claimed{.top = seen.top, .may_hide = true, .is_claimed = true};
  // If the kernel refuses, the claim stands until the owner comes by.
  if (swap_ends(seen, claimed) && fence_all_threads())
    swap_ends(claimed, sharing(seen.top, bottom.load(std::memory_order_acquire)));
}

} // namespace tscope::detail

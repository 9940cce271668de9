#include "scheduler/context_store.hpp"

namespace tscope::detail {

context* context_store::acquire() noexcept {
  context* reused = pop_free();
  return reused != nullptr ? reused : create();
}

context* context_store::pop_free() {
  context* reused = nullptr;
  if (!free_.pop(reused)) return nullptr;
  --free_count_;
  return reused;
}

context* context_store::create() noexcept {
  std::size_t before = count_;
  while (before != limit_ && !memory_ran_out_) {
    if (!count_.compare_exchange_weak(before, before + 1)) continue;
    try {
      if (nodes_ < count_) {
        free_.reserve(1);
        runnable_.reserve(1);
        ++nodes_;
      }
      return new context(*owner_, stack_size_);
    } catch (const std::exception&) {
      memory_ran_out_ = true;
      --count_;
    }
  }
  return nullptr;
}

void context_store::release(context* finished) noexcept {
  free_.push(finished);
  ++free_count_;
}

bool context_store::can_acquire() const {
  return free_count_ > 0 || (count_ < limit_ && !memory_ran_out_);
}

std::string context_store::describe_limit() const {
  const std::string waiting = "tscope: " + std::to_string(count_) + " contexts are suspended, and ";
  return waiting + (memory_ran_out_ ? "the system has no room for another stack; lower "
                                      "scheduler::options::stack_size, or raise vm.max_map_count"
                                    : "that is the limit; raise scheduler::options::max_contexts");
}

void context_store::trim(std::size_t kept) {
  memory_ran_out_ = false;
  while (std::cmp_greater(free_count_.load(), kept)) {
    const context* spare = pop_free();
    if (spare == nullptr) return;
    delete spare;
    --count_;
  }
}

} // namespace tscope::detail

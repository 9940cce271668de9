#include "scheduler/context_store.hpp"

namespace tscope::detail {

context* context_store::acquire() noexcept {
  const std::lock_guard lock(mutex_);
  if (!free_.empty()) {
    context* reused = free_.back().release();
    free_.pop_back();
    return reused;
  }
  if (count_ == limit_ || memory_ran_out_) return nullptr;
  try {
    if (count_ == most_ever_) {
      if (free_.capacity() <= count_) free_.reserve(2 * count_ + 1);
      runnable_.reserve(1);
      ++most_ever_;
    }
    auto* fresh = new context(*owner_, stack_size_);
    ++count_;
    return fresh;
  } catch (const std::exception&) {
    memory_ran_out_ = true;
    return nullptr;
  }
}

void context_store::release(context* finished) noexcept {
  const std::lock_guard lock(mutex_);
  free_.emplace_back(finished);
}

bool context_store::can_acquire() const {
  const std::lock_guard lock(mutex_);
  return !free_.empty() || (count_ < limit_ && !memory_ran_out_);
}

std::string context_store::describe_limit() const {
  const std::lock_guard lock(mutex_);
  const std::string waiting = "tscope: " + std::to_string(count_) + " contexts are suspended, and ";
  return waiting + (memory_ran_out_ ? "the system has no room for another stack; lower "
                                      "scheduler::options::stack_size, or raise vm.max_map_count"
                                    : "that is the limit; raise scheduler::options::max_contexts");
}

void context_store::trim(std::size_t kept) {
  const std::lock_guard lock(mutex_);
  memory_ran_out_ = false;
  for (; free_.size() > kept; --count_) free_.pop_back();
}

} // namespace tscope::detail

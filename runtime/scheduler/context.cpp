#include "scheduler/context.hpp"

namespace tscope::detail {

context::context(pool& owner, std::size_t stack_size)
    : owner_(&owner),
      fiber_(stack_size, [](void* self) { static_cast<context*>(self)->run_sparks(); }, this) {}

void context::run_sparks() {
  for (;;) {
    innermost_ = work_->parent;
    attempt_away(*work_, [this] { work_->call(*work_); });
    reason_ = TSCOPE_STOP_FINISHED;
    fiber_.yield();
  }
}

} // namespace tscope::detail

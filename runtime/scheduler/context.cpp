#include "scheduler/context.hpp"

namespace tscope::detail {

context::context(pool& owner, std::size_t stack_size)
    : owner_(&owner),
      fiber_(stack_size, [](void* self) { static_cast<context*>(self)->run_sparks(); }, this) {}

/// Those outside one that is marked already are so too.
void context::leave_engine(conjunction* innermost) {
  innermost_ = innermost;
  for (conjunction* each = innermost;
       each != &conjunction_of(*work_) && each->way_back != route::after_suspension;
       each = each->parent)
    each->way_back = route::after_suspension;
}

void context::run_sparks() {
  for (;;) {
    attempt(*work_);
    reason_ = TSCOPE_STOP_FINISHED;
    fiber_.yield();
  }
}

} // namespace tscope::detail

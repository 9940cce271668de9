#include "adapters/openmp/conjunction.hpp"

#include "adapters/openmp/openmp_runtime.hpp"
#include "adapters/openmp/task.hpp"

#include <mutex>

namespace tscope::adapters {

conjunction::conjunction(openmp_runtime* owner, tscope_site place)
    : runtime(owner), site(place), lists_pending(owner != nullptr && owner->drops_tasks) {
  TSCOPE_CONJUNCTION_BEGIN(handle, site);
}

void conjunction::end() {
  while (!pending_.empty()) static_cast<task&>(pending_.front()).drop();
  fulfilled.pass();
  TSCOPE_CONJUNCTION_END(handle);
}

void conjunction::add_pending(pending_task& fresh) {
  const std::lock_guard lock(pending_lock_);
  pending_.push_back(fresh);
}

void conjunction::remove_pending(pending_task& started) {
  const std::lock_guard lock(pending_lock_);
  pending_.erase(pending_.iterator_to(started));
}

} // namespace tscope::adapters

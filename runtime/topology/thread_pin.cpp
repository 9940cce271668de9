#include "topology/thread_pin.hpp"

#include "topology/machine.hpp"

namespace tscope {
namespace {

/// The mask of the thread's outermost claim.
[[gnu::tls_model("initial-exec")]] constinit thread_local const cpu_mask* claimed = nullptr;

} // namespace

cpu_mask allowed_cpus() {
  return claimed != nullptr ? *claimed : cpu_mask::of_this_thread();
}

bool is_placed_by_us() {
  return claimed != nullptr;
}

placement_claim::placement_claim(const cpu_mask& allowed) : allowed_(allowed) {
  if (claimed == nullptr) claimed = &allowed_;
}

placement_claim::~placement_claim() {
  if (claimed == &allowed_) claimed = nullptr;
}

thread_pin::thread_pin(unsigned cpu) : is_bound_(bind_this_thread(cpu)) {}

thread_pin::~thread_pin() {
  if (is_bound_) previous_.apply_to_this_thread();
}

} // namespace tscope

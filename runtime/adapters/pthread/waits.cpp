#include "waits.hpp"

#include "call_sites.hpp"
#include "threads.hpp"

#include <functional>
#include <utility>

namespace tscope::adapters {
namespace {

/// Kept off the stack, since a signal handler may jump out of a wait for good.
struct open_wait {
  const shown_wait* owner = nullptr;
  tscope_context blocked{};
};

[[gnu::tls_model("initial-exec")]] constinit thread_local open_wait current_wait;

} // namespace

shown_wait::shown_wait(tscope_stop_reason reason, const void* caller) {
  if (!is_traced_thread() || is_our_call(caller)) return;
  // One that is further up the stack is still going on, around a handler. Any other was left.
  if (std::less<const shown_wait*>()(this, current_wait.owner)) return;
  is_shown_ = true;
  if (std::exchange(current_wait.owner, this) == nullptr)
    current_wait.blocked = TSCOPE_THREAD_BLOCK_AT(reason, site_of_call(caller));
}

shown_wait::~shown_wait() {
  if (!is_shown_ || current_wait.owner != this) return;
  if (is_traced_thread()) TSCOPE_THREAD_UNBLOCK(current_wait.blocked);
  current_wait.owner = nullptr;
}

} // namespace tscope::adapters

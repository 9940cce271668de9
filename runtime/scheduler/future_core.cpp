#include <tscope/detail/future_core.hpp>

#include "scheduler/engine.hpp"
#include "scheduler/waiters.hpp"

#include <stdexcept>

namespace tscope::detail {

void future_core::claim() {
  if ((state_.fetch_or(claimed) & claimed) != 0)
    throw std::logic_error("tscope: a future was set twice");
}

void future_core::fail(std::exception_ptr error) {
  if (!error) throw std::invalid_argument("tscope: set_exception needs an exception");
  settle([&] { error_ = std::move(error); });
}

void future_core::publish() noexcept {
  if (is_traced_) TSCOPE_FUTURE_SET(trace_);
  const std::atomic<unsigned>* address = &state_;
  if ((state_.fetch_or(ready) & awaited) != 0) wake_waiters_on(address);
}

void future_core::await_slowly() {
  if ((state_ & ready) != 0) {
    if (is_traced_) TSCOPE_FUTURE_READ(trace_);
  } else {
    if (is_traced_) TSCOPE_FUTURE_WAIT(trace_);
    const conjunction* inside = innermost_conjunction();
    while ((state_ & ready) == 0) {
      if (const std::exception_ptr sibling_error = failure_around(inside))
        std::rethrow_exception(sibling_error);
      wait_on(state_, awaited, ready, is_traced_);
    }
    if (is_traced_) TSCOPE_FUTURE_RESUME(trace_);
  }
  if (error_) std::rethrow_exception(error_);
}

void future_core::trace_creation(const char* name, const site& where) noexcept {
  is_traced_ = true;
  TSCOPE_FUTURE_CREATE(trace_, TSCOPE_SITE(name, where.file, where.line, where.function));
}

void future_core::trace_end() noexcept {
  TSCOPE_FUTURE_END(trace_);
}

} // namespace tscope::detail

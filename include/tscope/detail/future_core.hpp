// Part of <tscope/parallel.hpp>: all of a future but its value.
#pragma once

#include "fork_join.hpp"

namespace tscope::detail {

/// Whether a future is traced is settled where it is made, so its events are all there or all
/// absent.
class future_core {
public:
  future_core() = default;
  future_core(const future_core&) = delete;
  future_core& operator=(const future_core&) = delete;
  ~future_core() {
    if (is_traced_) trace_end();
  }

  /// Calls `store` and wakes the waiters. If `store` throws, the future stays unset.
  template <class Store> void settle(Store store) {
    claim();
    try {
      store();
    } catch (...) {
      state_.fetch_and(~claimed);
      throw;
    }
    publish();
  }

  TSCOPE_API_ void fail(std::exception_ptr error);

  void await() {
    if ((state_.load(std::memory_order_acquire) & ready) == 0 || is_traced_ || error_)
      await_slowly();
  }

  TSCOPE_API_ void trace_creation(const char* name, const site& where) noexcept;

private:
  static constexpr unsigned claimed = 1;
  static constexpr unsigned ready = 2;
  static constexpr unsigned awaited = 4;

  TSCOPE_API_ void claim();
  TSCOPE_API_ void publish() noexcept;
  TSCOPE_API_ void await_slowly();
  TSCOPE_API_ void trace_end() noexcept;

  std::atomic<unsigned> state_{0};
  bool is_traced_ = false;
  std::exception_ptr error_;
  tscope_future trace_{};
};

} // namespace tscope::detail

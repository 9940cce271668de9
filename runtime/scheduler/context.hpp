#pragma once

#include "scheduler/fiber.hpp"

#include <tscope/detail/fork_join.hpp>

namespace tscope::detail {

inline conjunction& conjunction_of(spark& taken) {
  return taken.kind->is_conjunction ? static_cast<conjunction&>(taken)
                                    : *static_cast<separate_spark&>(taken).parent;
}

/// A fiber that runs one spark after another, each under a new number in the log.
class context {
public:
  context(pool& owner, std::size_t stack_size);

  /// The next `resume` starts on this.
  void assign(spark& work) {
    work_ = &work;
    innermost_ = &conjunction_of(work);
  }

  /// On an engine's own stack: runs the context until it suspends or its spark ends.
  void resume() { fiber_.resume(); }

  /// From the context. Once it is off its stack, the engine calls `park()`, which either leaves it
  /// where a waker will find it, or returns false to have it go on at once.
  template <class Park> void suspend(tscope_stop_reason why, Park park) {
    reason_ = why;
    park_state_ = &park;
    park_ = [](void* state) {
      // A copy, since the context's stack is in use again as soon as a waker finds it.
      const Park on_engine_stack = *static_cast<Park*>(state);
      return on_engine_stack();
    };
    fiber_.yield(); // NOLINT(clang-analyzer-core.StackAddressEscape): `park` is called before this
                    // returns
  }

  /// Once this returns true, another engine may be running the context.
  bool park() { return park_(park_state_); }

  [[nodiscard]] tscope_stop_reason stop_reason() const { return reason_; }
  [[nodiscard]] spark& work() const { return *work_; }
  [[nodiscard]] pool& owner() const { return *owner_; }
  [[nodiscard]] const char* stack_bottom() const { return fiber_.stack_bottom(); }
  /// While it runs, its engine has this.
  [[nodiscard]] conjunction* innermost() const { return innermost_; }
  /// As it is suspended, after which it may run on another engine.
  void leave_engine(conjunction* innermost);
  tscope_context& trace() { return trace_; }

private:
  [[noreturn]] void run_sparks();

  pool* owner_;
  fiber fiber_;
  spark* work_ = nullptr;
  conjunction* innermost_ = nullptr;
  tscope_stop_reason reason_ = TSCOPE_STOP_FINISHED;
  bool (*park_)(void*) = nullptr;
  void* park_state_ = nullptr;
  tscope_context trace_{};
};

template <class Work> void attempt(conjunction& open, unsigned conjunct, const Work& work) {
  try {
    work();
  } catch (...) {
    fail(open, conjunct);
  }
}

/// `work` stands for the spark's conjunct.
template <class Work> void attempt(spark& taken, const Work& work) {
  attempt(conjunction_of(taken),
          taken.kind->is_conjunction ? 1 : static_cast<separate_spark&>(taken).conjunct, work);
}

inline void attempt(spark& taken) {
  attempt(taken, [&taken] { taken.kind->call(taken); });
}

} // namespace tscope::detail

#pragma once

#include <cstddef>

namespace tscope::detail {

/// A stack of its own, on which `body` runs, and the switches to it and back.
class fiber {
public:
  /// `body` must not return. Throws std::system_error if the stack cannot be mapped.
  fiber(std::size_t stack_size, void (*body)(void*), void* argument);
  fiber(const fiber&) = delete;
  fiber& operator=(const fiber&) = delete;
  ~fiber();

  /// Runs the fiber on the calling thread until it yields.
  void resume();

  /// From the fiber: returns from `resume`. This may return on another thread.
  void yield();

  [[nodiscard]] const char* stack_bottom() const { return stack_; }

private:
  /// The layout of `__cxa_eh_globals`, by the Itanium C++ ABI.
  struct exception_state {
    void* caught = nullptr;
    unsigned uncaught = 0;
  };

  void arrive(void* from);

  char* stack_;
  std::size_t stack_size_;
  void (*body_)(void*);
  void* argument_;
  void* saved_ = nullptr;
  void* resumer_ = nullptr;
  exception_state exceptions_;

  // Sanitizers have to be told of each switch.
  [[maybe_unused]] void* sanitizer_fiber_ = nullptr;
  [[maybe_unused]] void* sanitizer_resumer_ = nullptr;
  [[maybe_unused]] const void* resumer_stack_ = nullptr;
  [[maybe_unused]] std::size_t resumer_stack_size_ = 0;
};

} // namespace tscope::detail

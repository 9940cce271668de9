#pragma once

#include <atomic>

#include <dlfcn.h>

namespace tscope::adapters {

/// The definition of a function that ours hides.
template <class Signature> class next_function {
public:
  constexpr explicit next_function(const char* name) noexcept : name_(name) {}

  [[nodiscard]] Signature* get() noexcept {
    Signature* found = address_.load(std::memory_order_relaxed);
    return found != nullptr ? found : look_up();
  }

private:
  [[gnu::cold, gnu::noinline]] Signature* look_up() noexcept {
    // Before glibc 2.36, a plain look-up finds the condition variables of 2002.
    void* found = __builtin_strncmp(name_, "pthread_cond_", 13) == 0
                      ? dlvsym(RTLD_NEXT, name_, "GLIBC_2.3.2")
                      : nullptr;
    if (found == nullptr) found = dlsym(RTLD_NEXT, name_);
    // A failure of ours is not for the host to find.
    if (found == nullptr) dlerror();
    address_.store(reinterpret_cast<Signature*>(found), std::memory_order_relaxed);
    return reinterpret_cast<Signature*>(found);
  }

  const char* name_;
  std::atomic<Signature*> address_{nullptr};
};

} // namespace tscope::adapters

/// Starts the definition of a function that stands in front of the C library's, which is then
/// `next_NAME`. Under another name in C++, it cannot clash with the headers' declarations. The next
/// one is looked up at load, since a signal handler may be the first to call.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define INTERPOSE(result, name, parameters)                                                        \
  static constinit ::tscope::adapters::next_function<result parameters> next_##name(#name);        \
  [[maybe_unused]] static const bool is_found_##name = next_##name.get() != nullptr;               \
  extern "C" [[gnu::visibility("default")]] result interposed_##name parameters __asm__(#name);    \
  result interposed_##name parameters
// NOLINTEND(bugprone-macro-parentheses)

#define CALLER __builtin_return_address(0)

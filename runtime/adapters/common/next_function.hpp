// Standing in front of the C library's functions.
#pragma once

#include "adapters/common/dynamic_info.hpp"

#include <atomic>

#include <dlfcn.h>

namespace tscope::adapters {

/// The definition of a function that ours hides. A signal handler may be the first to ask.
template <class Signature> class next_function {
public:
  constexpr explicit next_function(const char* name, const char* version = "") noexcept
      : name_(name), version_(version) {}

  [[nodiscard]] Signature* get() noexcept {
    Signature* found = address_.load(std::memory_order_relaxed);
    return found != nullptr ? found : look_up();
  }

private:
  [[gnu::cold, gnu::noinline]] Signature* look_up() noexcept {
    void* found = const_cast<void*>(next_definition(name_, version_));
    address_.store(reinterpret_cast<Signature*>(found), std::memory_order_relaxed);
    return reinterpret_cast<Signature*>(found);
  }

  const char* name_;
  const char* version_;
  std::atomic<Signature*> address_{nullptr};
};

} // namespace tscope::adapters

// Under other names in C++, our definitions cannot clash with the headers' declarations.
// NOLINTBEGIN(bugprone-macro-parentheses)

/// Starts the definition of a function for callers of any version of `name`. The C library's is
/// then `next_NAME`. It suits a function whose versions are all one, which a test checks.
#define INTERPOSE(result, name, parameters)                                                        \
  static constinit ::tscope::adapters::next_function<result parameters> next_##name(#name);        \
  extern "C" [[gnu::visibility("default")]] result interposed_##name parameters __asm__(#name);    \
  result interposed_##name parameters

/// Exports `interposed_ID` as `name`, for callers of one version. `at` is "@@" for the default
/// version, which dlsym finds, and otherwise "@". packaging/preload.map lists the versions.
#define EXPORT_VERSION(id, name, at, version, result, parameters)                                  \
  extern "C" [[gnu::visibility("default")]] result interposed_##id parameters;                     \
  __asm__(".symver interposed_" #id "," #name at version);                                         \
  result interposed_##id parameters

/// As INTERPOSE, for one version. The C library's is `next_ID`.
#define INTERPOSE_VERSION(id, name, at, version, result, parameters)                               \
  static constinit ::tscope::adapters::next_function<result parameters> next_##id(#name, version); \
  EXPORT_VERSION(id, name, at, version, result, parameters)

// NOLINTEND(bugprone-macro-parentheses)

#define CALLER __builtin_return_address(0)

// Calls that block only sometimes. A hook notes the reason and the site, and makes no system call.
// The recorder learns from the kernel whether the thread waited.
#pragma once

#include "adapters/common/call_sites.hpp"
#include "adapters/pthread/waits.hpp"
#include "format/schema.hpp"
#include "support/adapter_calls.hpp"

namespace tscope::adapters {

constexpr std::uint32_t call_cause(eventlog::stop_status status,
                                   eventlog::stop_detail detail = eventlog::stop_detail::none) {
  return static_cast<std::uint32_t>(status) << 8U | static_cast<std::uint32_t>(detail);
}

inline constexpr std::uint32_t for_input = call_cause(eventlog::stop_status::read);
inline constexpr std::uint32_t for_output = call_cause(eventlog::stop_status::write);
inline constexpr std::uint32_t for_disk =
    call_cause(eventlog::stop_status::write, eventlog::stop_detail::disk);
inline constexpr std::uint32_t for_lock =
    call_cause(eventlog::stop_status::blocked, eventlog::stop_detail::lock);

/// For a caller that has no site yet. The tracer's own calls are not noted.
void begin_first_call(std::uint32_t cause, const void* caller);
void log_call();

[[gnu::always_inline]] inline void end_call() {
  if (tscope_call_end()) [[unlikely]]
    log_call();
}

template <class Signature, class... Arguments>
[[gnu::always_inline]] inline auto calling(std::uint32_t cause, const void* caller,
                                           next_function<Signature>& next, Arguments... arguments) {
  if (!has_context()) [[unlikely]]
    return next.get()(arguments...);
  if (const auto site = known_calls.find(caller)) [[likely]]
    tscope_call_begin(*site, cause);
  else
    begin_first_call(cause, caller);
  const auto result = next.get()(arguments...);
  end_call();
  return result;
}

/// So that a caller's other path needs no stack frame.
template <class Signature, class... Arguments>
[[gnu::noinline]] auto calling_apart(std::uint32_t cause, const void* caller,
                                     next_function<Signature>& next, Arguments... arguments) {
  return calling(cause, caller, next, arguments...);
}

} // namespace tscope::adapters

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INTERPOSE_CALL(cause, result, name, parameters, arguments)                                 \
  INTERPOSE(result, name, parameters) {                                                            \
    return ::tscope::adapters::calling(::tscope::adapters::cause, CALLER,                          \
                                       next_##name WITH_ARGUMENTS arguments);                      \
  }

/// For a function that can block only if `may_block`, which is seldom.
#define INTERPOSE_CALL_IF(cause, may_block, result, name, parameters, arguments)                   \
  INTERPOSE(result, name, parameters) {                                                            \
    if (may_block) [[unlikely]]                                                                    \
      return ::tscope::adapters::calling_apart(::tscope::adapters::cause, CALLER,                  \
                                               next_##name WITH_ARGUMENTS arguments);              \
    return next_##name.get() arguments;                                                            \
  }
// NOLINTEND(bugprone-macro-parentheses)

// Calls that block only sometimes. A hook notes the reason and the site. The kernel says whether
// the thread has waited in one that lasted.
#pragma once

#include "adapters/common/call_sites.hpp"
#include "adapters/pthread/descriptors.hpp"
#include "adapters/pthread/waits.hpp"
#include "format/schema.hpp"

namespace tscope::adapters {

constexpr std::uint32_t call_cause(eventlog::stop_status status,
                                   eventlog::stop_detail detail = eventlog::stop_detail::none) {
  return static_cast<std::uint32_t>(status) << 8U | static_cast<std::uint32_t>(detail);
}

constexpr std::uint32_t call_cause(transfer way,
                                   eventlog::stop_detail detail = eventlog::stop_detail::none) {
  return call_cause(
      way == transfer::in ? eventlog::stop_status::read : eventlog::stop_status::write, detail);
}

inline constexpr std::uint32_t for_disk = call_cause(transfer::out, eventlog::stop_detail::disk);
inline constexpr std::uint32_t for_lock =
    call_cause(eventlog::stop_status::blocked, eventlog::stop_detail::lock);

/// For a caller that has no site yet. The tracer's own calls are not noted.
void begin_first_call(std::uint32_t cause, const void* caller);
/// `awaited` is the channel that may have ended it, or 0.
void log_call(channel_key awaited = 0);

[[gnu::always_inline]] inline void end_call() {
  if (for_adapters::end_call()) [[unlikely]]
    log_call();
}

/// For a thread that has a context.
[[gnu::always_inline]] inline void begin_call(std::uint32_t cause, const void* caller) {
  if (const auto site = known_calls.find(caller)) [[likely]]
    for_adapters::begin_call(*site, cause);
  else
    begin_first_call(cause, caller);
}

template <class Signature, class... Arguments>
[[gnu::always_inline]] inline auto calling(std::uint32_t cause, const void* caller,
                                           next_function<Signature>& next, Arguments... arguments) {
  if (!has_context()) [[unlikely]]
    return next.get()(arguments...);
  begin_call(cause, caller);
  const auto result = next.get()(arguments...);
  end_call();
  return result;
}

/// So that a caller's other path needs no stack frame.
template <class Signature, class... Arguments>
[[gnu::noinline]] auto transferring_apart(transfer way, int descriptor, const void* caller,
                                          next_function<Signature>& next, Arguments... arguments) {
  if (!has_context()) return next.get()(arguments...);
  const unsigned traits = begin_transfer(descriptor, way);
  eventlog::stop_detail detail =
      (traits & is_own_pipe) != 0 ? eventlog::stop_detail::own_pipe : eventlog::stop_detail::none;
  if ((traits & is_client) != 0 && way == transfer::in) detail = eventlog::stop_detail::client;
  begin_call(call_cause(way, detail), caller);
  const auto result = next.get()(arguments...);
  if (for_adapters::end_call()) [[unlikely]]
    log_call((traits & is_channel) != 0 ? key_awaited(descriptor, way) : 0);
  return result;
}

/// A call that reads from the descriptor or writes to it.
template <class Signature, class... Arguments>
[[gnu::always_inline]] inline auto transferring(transfer way, int descriptor, const void* caller,
                                                next_function<Signature>& next,
                                                Arguments... arguments) {
  if (!is_plain(descriptor)) [[unlikely]]
    return transferring_apart(way, descriptor, caller, next, arguments...);
  return calling(call_cause(way), caller, next, arguments...);
}

} // namespace tscope::adapters

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INTERPOSE_CALL(cause, result, name, parameters, arguments)                                 \
  INTERPOSE(result, name, parameters) {                                                            \
    return ::tscope::adapters::calling(::tscope::adapters::cause, CALLER,                          \
                                       next_##name WITH_ARGUMENTS arguments);                      \
  }

#define INTERPOSE_IO(way, descriptor, result, name, parameters, arguments)                         \
  INTERPOSE(result, name, parameters) {                                                            \
    return ::tscope::adapters::transferring(::tscope::adapters::transfer::way, descriptor, CALLER, \
                                            next_##name WITH_ARGUMENTS arguments);                 \
  }

/// For a function of stdio that makes a system call only if `may_block`, which is seldom.
#define INTERPOSE_STREAM(way, stream, may_block, result, name, parameters, arguments)              \
  INTERPOSE(result, name, parameters) {                                                            \
    if (may_block) [[unlikely]]                                                                    \
      return ::tscope::adapters::transferring_apart(::tscope::adapters::transfer::way,             \
                                                    descriptor_of(stream), CALLER,                 \
                                                    next_##name WITH_ARGUMENTS arguments);         \
    return next_##name.get() arguments;                                                            \
  }
// NOLINTEND(bugprone-macro-parentheses)

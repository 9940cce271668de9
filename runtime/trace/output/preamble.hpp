// What a log says of its process, at its start and at its end.
#pragma once

#include "trace/shared/shared_state.hpp"

namespace tscope::trace {

/// Those of a process that has yet to exec its program, with a NUL after each.
inline constinit std::string_view arguments_to_come;

/// At most 256 KiB. The pid comes first, where `is_log_of_a_relative` looks for it.
char* encode_preamble(char* at, std::uint64_t time, const shared_state& state);

char* encode_postamble(char* at, std::uint64_t time, const shared_state& state,
                       std::string_view reason);

} // namespace tscope::trace

// What a log may keep of a command line. Any word can be a password, so it keeps only those that
// plainly name the work: the program, its subcommand, the names of options, small numbers and
// files. Nothing here allocates.
#pragma once

#include <span>
#include <string_view>

namespace tscope::eventlog {

/// Stands for each word or value that is left out.
inline constexpr std::string_view hidden_word = "*";

/// Each word ends with a NUL, here and in the result, which is in `room`. What does not fit is cut
/// off. Doing it twice changes nothing more.
std::string_view without_secrets(std::string_view command, std::span<char> room);

} // namespace tscope::eventlog

// How an adapter names a call for the recorder to look up. The site's name is
// "<module>+0x<address>", and its file is that module. Its function holds more lines: first where
// the call is in memory, and then each "<where in memory> <path>+0x<address>".
#pragma once

namespace tscope {

/// Starts the line of the call itself. Like all that follow, its address is in hexadecimal.
inline constexpr char call_mark = '@';
/// Starts the line of each caller, innermost first.
inline constexpr char caller_mark = '<';
/// For a lock's hold, this starts the next line: the call in the same function that released it.
/// The line has nothing more if the release was the function's last jump.
inline constexpr char release_mark = '>';
/// For generated code, this and where it is in memory stand for the path and address.
inline constexpr char generated_mark = '*';

} // namespace tscope

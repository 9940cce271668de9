// How an adapter names a call for the recorder to look up. The site's name is
// "<module>+0x<address>", and its file is that module. Its function holds more lines, each
// "<path>+0x<address>".
#pragma once

namespace tscope {

/// Starts the line of each caller, innermost first.
inline constexpr char caller_mark = '<';
/// For a lock's hold, this starts the first line: the call in the same function that released it.
/// The line has nothing more if the release was the function's last jump.
inline constexpr char release_mark = '>';

} // namespace tscope

#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace tscope::testing {

enum class rewriting : std::uint8_t { repair, window, overview, merge };
inline constexpr std::array all_rewritings{rewriting::repair, rewriting::window,
                                           rewriting::overview, rewriting::merge};

/// Takes any bytes through the reader, every format, the validator, the analysis, the index and a
/// rewriter, whose output must be valid. Gives the first promise that one of them broke, or
/// nothing.
std::string exercise(std::string_view bytes, rewriting way);

/// The input's size chooses the way, which keeps a fuzzer quick.
std::string exercise(std::string_view bytes);

/// Of a log that is to be valid, or nothing.
std::string first_violation_in(std::string_view bytes);

/// The same for the parts of the recorder. Folding and the mending of rings get the bytes as a log,
/// and the inference gets them as facts of threads, and as the events of hooks.
std::string exercise_recorder(std::string_view bytes);

} // namespace tscope::testing

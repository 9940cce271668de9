// Text from a log stays text: it cannot end a line, steer a terminal or close a string.
#pragma once

#include "text_buffer.hpp"

#include <string>

namespace tscope::eventlog {

/// In double quotes, with C's escapes for control characters and for bytes that are not UTF-8.
void write_quoted(text_buffer& out, std::string_view text);

/// The same escapes without the quotes, for a message.
std::string printable(std::string_view text);

} // namespace tscope::eventlog

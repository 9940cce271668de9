// Text from a log stays text: it cannot end a line, steer a terminal or close a string.
#pragma once

#include "text/text_buffer.hpp"

#include <string>

namespace tscope::eventlog {

/// In double quotes, with C's escapes for control characters and for bytes that are not UTF-8.
void write_quoted(text_buffer& out, std::string_view text);

/// As a JSON string. A byte that is not UTF-8 becomes U+FFFD.
void write_json_string(text_buffer& out, std::string_view text);

/// As it is, but that a byte which is not UTF-8 becomes U+FFFD.
std::string as_utf8(std::string_view text);
void write_as_utf8(text_buffer& out, std::string_view text);

/// With a dot for each control character, and each byte that is not UTF-8.
void write_dotted(text_buffer& out, std::string_view text);

/// As Haskell's `show` gives a string.
void write_haskell_string(text_buffer& out, std::string_view text);

/// C's escapes without the quotes, for a message.
std::string printable(std::string_view text);

/// For HTML's text or a quoted attribute.
std::string as_html(std::string_view text);

/// Quoted if need be, for a command that the user is to paste.
std::string shell_word(std::string_view text);

} // namespace tscope::eventlog

#include "escape.hpp"

#include "utf8.hpp"

#include <fmt/format.h>

namespace tscope::eventlog {
namespace {

std::uint32_t code_point(std::string_view character) {
  std::uint32_t code = static_cast<unsigned char>(character[0]);
  if (character.size() > 1) code &= 0x7fU >> character.size();
  for (const char each : character.substr(1))
    code = code << 6U | (static_cast<unsigned char>(each) & 0x3fU);
  return code;
}

/// Controls, line separators, and the marks that reorder what a terminal shows.
bool is_control(std::uint32_t code) {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

/// Writes `text`, with `escape(code, is_valid)` in place of each control, bad byte and `reserved`
/// letter.
template <class Out, class Escape>
void write_escaped(Out append, std::string_view text, std::string_view reserved, Escape escape) {
  std::size_t plain = 0;
  while (plain < text.size()) {
    const char letter = text[plain];
    if (letter >= ' ' && letter < 0x7f && std::ranges::find(reserved, letter) == reserved.end()) {
      ++plain;
      continue;
    }
    const std::size_t size = utf8_character_size(text.substr(plain));
    const std::uint32_t code = code_point(text.substr(plain, std::max<std::size_t>(size, 1)));
    if (size > 1 && !is_control(code)) {
      plain += size;
      continue;
    }
    append(text.substr(0, plain));
    append(escape(code, size != 0));
    text.remove_prefix(plain + std::max<std::size_t>(size, 1));
    plain = 0;
  }
  append(text);
}

std::string c_escape(std::uint32_t code, bool is_valid) {
  switch (code) {
  case '\n': return "\\n";
  case '\r': return "\\r";
  case '\t': return "\\t";
  case '"': return "\\\"";
  case '\\': return "\\\\";
  default:
    return is_valid && code >= 0x80 ? fmt::format("\\u{:04x}", code)
                                    : fmt::format("\\x{:02x}", code);
  }
}

} // namespace

void write_quoted(text_buffer& out, std::string_view text) {
  out << '"';
  write_escaped([&](std::string_view piece) { out << piece; }, text, "\"\\", c_escape);
  out << '"';
}

std::string printable(std::string_view text) {
  std::string result;
  write_escaped([&](std::string_view piece) { result += piece; }, text, {}, c_escape);
  return result;
}

} // namespace tscope::eventlog

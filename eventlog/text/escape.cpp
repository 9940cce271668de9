#include "text/escape.hpp"

#include "text/utf8.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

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

void write_json_string(text_buffer& out, std::string_view text) {
  out << '"';
  write_escaped([&](std::string_view piece) { out << piece; }, text, "\"\\",
                [](std::uint32_t code, bool is_valid) {
                  const bool has_short_form =
                      code == '"' || code == '\\' || code == '\n' || code == '\t';
                  return has_short_form ? c_escape(code, true)
                                        : fmt::format("\\u{:04x}", is_valid ? code : 0xfffd);
                });
  out << '"';
}

std::string as_utf8(std::string_view text) {
  const mended_text mended(text, replacement_character.size() * text.size());
  std::string stored(mended.size(), '\0');
  store_text(stored.data(), mended);
  return stored;
}

void write_as_utf8(text_buffer& out, std::string_view text) {
  if (is_utf8(text))
    out << text;
  else
    out << as_utf8(text);
}

void write_dotted(text_buffer& out, std::string_view text) {
  write_escaped([&](std::string_view piece) { out << piece; }, text, {},
                [](std::uint32_t, bool) { return "."; });
}

void write_haskell_string(text_buffer& out, std::string_view text) {
  static constexpr std::array<std::string_view, 32> control_names{
      "NUL", "SOH", "STX", "ETX", "EOT", "ENQ", "ACK", "a",   "b",   "t",   "n",
      "v",   "f",   "r",   "SO",  "SI",  "DLE", "DC1", "DC2", "DC3", "DC4", "NAK",
      "SYN", "ETB", "CAN", "EM",  "SUB", "ESC", "FS",  "GS",  "RS",  "US"};
  out << '"';
  while (!text.empty()) {
    const std::size_t size = utf8_character_size(text);
    const std::uint32_t code = size != 0 ? code_point(text.substr(0, size)) : 0xfffd;
    text.remove_prefix(std::max<std::size_t>(size, 1));
    // "\&" parts an escape from a letter that would otherwise belong to it.
    const char next = text.empty() ? '\0' : text[0];
    if (code > 0x7f)
      out << '\\' << code << (next >= '0' && next <= '9' ? "\\&" : "");
    else if (code < control_names.size())
      out << '\\' << control_names[code]
          << (control_names[code] == "SO" && next == 'H' ? "\\&" : "");
    else if (code == 0x7f)
      out << "\\DEL";
    else
      out << (code == '"' || code == '\\' ? "\\" : "") << static_cast<char>(code);
  }
  out << '"';
}

std::string printable(std::string_view text) {
  std::string result;
  write_escaped([&](std::string_view piece) { result += piece; }, text, {}, c_escape);
  return result;
}

std::string as_html(std::string_view text) {
  std::string html;
  for (const char letter : text)
    if (std::string_view("&<>\"'").find(letter) != std::string_view::npos)
      html += "&#" + std::to_string(int{letter}) + ";";
    else
      html += letter;
  return html;
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("+,-./:=@_").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string quoted = "'";
  for (const char letter : text) quoted += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return quoted + "'";
}

} // namespace tscope::eventlog

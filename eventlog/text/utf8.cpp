#include "text/utf8.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace tscope::eventlog {
namespace {

std::size_t ascii_prefix_size(std::string_view text) {
  std::size_t size = 0;
  for (std::uint64_t word = 0; size + sizeof word <= text.size(); size += sizeof word) {
    std::memcpy(&word, text.data() + size, sizeof word);
    if ((word & 0x8080808080808080) != 0) break;
  }
  while (size < text.size() && static_cast<unsigned char>(text[size]) < 0x80) ++size;
  return size;
}

std::size_t valid_prefix_size(std::string_view text) {
  std::size_t size = 0;
  for (;;) {
    size += ascii_prefix_size(text.substr(size));
    const std::size_t character = utf8_character_size(text.substr(size));
    if (character == 0) return size;
    size += character;
  }
}

} // namespace

std::size_t utf8_character_size(std::string_view text) {
  if (text.empty()) return 0;
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return 1;
  if (lead < 0xc2 || lead > 0xf4) return 0;
  const std::size_t size = 2 + std::size_t{lead >= 0xe0} + std::size_t{lead >= 0xf0};
  if (text.size() < size) return 0;

  std::uint32_t code = lead & (0x7fU >> size);
  for (const char each : text.substr(1, size - 1)) {
    const auto byte = static_cast<unsigned char>(each);
    if ((byte & 0xc0U) != 0x80) return 0;
    code = code << 6U | (byte & 0x3fU);
  }
  const bool overlong = (size == 3 && code < 0x800) || (size == 4 && code < 0x10000);
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  return overlong || surrogate || code > 0x10ffff ? 0 : size;
}

bool is_utf8(std::string_view text) {
  return valid_prefix_size(text) == text.size();
}

mended_text::mended_text(std::string_view raw, std::size_t limit)
    : size_(valid_prefix_size(raw.substr(0, limit))) {
  std::size_t taken = size_;
  while (taken < raw.size()) {
    const std::size_t character = utf8_character_size(raw.substr(taken));
    const std::size_t stored = character == 0 ? replacement_character.size() : character;
    if (size_ + stored > limit) break;
    size_ += stored;
    taken += std::max<std::size_t>(character, 1);
  }
  raw_ = raw.substr(0, taken);
}

char* store_text(char* at, const mended_text& text) {
  std::string_view rest = text.raw_;
  if (rest.size() == text.size_) return std::ranges::copy(rest, at).out;
  // The owner may change the text between the two passes, so `size_` bounds this one.
  char* const end = at + text.size_;
  while (!rest.empty()) {
    const std::size_t character = utf8_character_size(rest);
    const std::string_view stored =
        character == 0 ? replacement_character : rest.substr(0, character);
    if (stored.size() > static_cast<std::size_t>(end - at)) break;
    at = std::ranges::copy(stored, at).out;
    rest.remove_prefix(std::max<std::size_t>(character, 1));
  }
  return at;
}

} // namespace tscope::eventlog

// ghc-events drops the rest of a log at the first byte that is not UTF-8, so text is mended on the
// way in.
#pragma once

#include <cstddef>
#include <string_view>

namespace tscope::eventlog {

inline constexpr std::string_view replacement_character = "\xef\xbf\xbd";

/// Bytes in the character that `text` starts with, or 0 if that is not well-formed UTF-8.
std::size_t utf8_character_size(std::string_view text);

bool is_utf8(std::string_view text);

/// Any bytes as UTF-8 of at most `limit` bytes: a bad byte becomes U+FFFD, and a cut splits no
/// character.
class mended_text {
public:
  mended_text(std::string_view raw, std::size_t limit);

  [[nodiscard]] std::size_t size() const { return size_; }
  friend char* store_text(char* at, const mended_text& text);

private:
  std::string_view raw_; ///< the part that fits
  std::size_t size_ = 0;
};

char* store_text(char* at, const mended_text& text);

} // namespace tscope::eventlog

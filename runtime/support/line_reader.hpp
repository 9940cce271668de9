#pragma once

#include "support/small_file.hpp"

#include <algorithm>
#include <array>
#include <optional>

namespace tscope {

/// Reads a file of any size without allocating. Of a line that is too long, only the start is
/// given.
class line_reader {
public:
  explicit line_reader(const char* path, int folder = AT_FDCWD) : file_(path, folder) {}

  /// It lasts until the next call. Nothing at the end, or if the file cannot be read.
  std::optional<std::string_view> next() {
    std::size_t size = 0;
    while (!unread_.empty() || !(unread_ = file_.read(buffer_)).empty()) {
      const std::size_t end = unread_.find('\n');
      size += unread_.substr(0, end).copy(line_.data() + size, line_.size() - size);
      unread_.remove_prefix(std::min(end, unread_.size() - 1) + 1);
      if (end != std::string_view::npos) return std::string_view(line_.data(), size);
    }
    return std::nullopt;
  }

private:
  input_file file_;
  std::string_view unread_;
  std::array<char, 2048> buffer_{};
  std::array<char, 768> line_{};
};

} // namespace tscope

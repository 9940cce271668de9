#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include <fcntl.h>
#include <unistd.h>

namespace tscope {

/// Reads a file of any size without allocating. Of a line that is too long, only the start is
/// given.
class line_reader {
public:
  explicit line_reader(const char* path) : descriptor_(open(path, O_RDONLY | O_CLOEXEC)) {}
  line_reader(const line_reader&) = delete;
  line_reader& operator=(const line_reader&) = delete;
  ~line_reader() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  /// It lasts until the next call. Nothing at the end, or if the file cannot be read.
  std::optional<std::string_view> next() {
    std::size_t size = 0;
    while (!unread_.empty() || refill()) {
      const std::size_t end = unread_.find('\n');
      size += unread_.substr(0, end).copy(line_.data() + size, line_.size() - size);
      unread_.remove_prefix(std::min(end, unread_.size() - 1) + 1);
      if (end != std::string_view::npos) return std::string_view(line_.data(), size);
    }
    return std::nullopt;
  }

private:
  bool refill() {
    const ssize_t size = read(descriptor_, buffer_.data(), buffer_.size());
    unread_ = {buffer_.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
    return size > 0;
  }

  int descriptor_;
  std::string_view unread_;
  std::array<char, 2048> buffer_{};
  std::array<char, 256> line_{};
};

} // namespace tscope

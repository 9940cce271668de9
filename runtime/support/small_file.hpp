#pragma once

#include <span>
#include <string_view>

#include <fcntl.h>
#include <unistd.h>

namespace tscope {

/// As much of a file's start as fits in `buffer`, or nothing if it cannot be read.
inline std::string_view read_small_file(const char* path, std::span<char> buffer) {
  const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return {};
  std::size_t size = 0;
  while (size < buffer.size()) {
    const ssize_t got = read(descriptor, buffer.data() + size, buffer.size() - size);
    if (got <= 0) break;
    size += static_cast<std::size_t>(got);
  }
  close(descriptor);
  return {buffer.data(), size};
}

} // namespace tscope

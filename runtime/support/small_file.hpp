#pragma once

#include <span>
#include <string_view>

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace tscope {

/// A file to read, by bare system calls. So it is no cancellation point, and no sanitizer confuses
/// its descriptor with one of the host's.
class input_file {
public:
  explicit input_file(const char* path, int folder = AT_FDCWD)
      : descriptor_(static_cast<int>(
            syscall(SYS_openat, folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK))) {}
  /// It takes that over.
  explicit input_file(int descriptor) : descriptor_(descriptor) {}
  input_file(const input_file&) = delete;
  input_file& operator=(const input_file&) = delete;
  ~input_file() {
    if (descriptor_ >= 0) syscall(SYS_close, descriptor_);
  }

  /// Negative if it could not be opened.
  [[nodiscard]] int descriptor() const { return descriptor_; }

  /// Nothing at the end, or on failure.
  [[nodiscard]] std::string_view read(std::span<char> buffer) const {
    const long size =
        descriptor_ >= 0 ? syscall(SYS_read, descriptor_, buffer.data(), buffer.size()) : 0;
    return {buffer.data(), static_cast<std::size_t>(size > 0 ? size : 0)};
  }

private:
  int descriptor_;
};

/// As much of a file's start as fits in `buffer`, or nothing if it cannot be read.
inline std::string_view read_small_file(const char* path, std::span<char> buffer) {
  const input_file file(path);
  std::size_t size = 0;
  for (std::size_t got = 1; got != 0 && size < buffer.size(); size += got)
    got = file.read(buffer.subspan(size)).size();
  return {buffer.data(), size};
}

} // namespace tscope

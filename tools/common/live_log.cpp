#include "common/live_log.hpp"

#include <algorithm>
#include <utility>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace tscope::tools {
namespace {

using eventlog::byte_source;

/// A tracer replaces only its provisional end, so a copy of the tail keeps the file as it was.
class frozen_source final : public byte_source {
public:
  explicit frozen_source(std::unique_ptr<byte_source> file) : file_(std::move(file)) {
    constexpr std::uint64_t longer_than_an_end = 1U << 20U;
    tail_at_ = file_->size() - std::min(longer_than_an_end, file_->size());
    // A read in the middle of a write would look like damage.
    for (int attempts_left = 8; attempts_left != 0; --attempts_left)
      if (std::exchange(tail_, read_tail()) == tail_) break;
  }

  std::size_t read(std::uint64_t offset, std::span<char> into) override {
    if (offset < tail_at_)
      return file_->read(offset,
                         into.first(std::min<std::uint64_t>(into.size(), tail_at_ - offset)));
    return offset < size() ? tail_.copy(into.data(), into.size(), offset - tail_at_) : 0;
  }

  [[nodiscard]] bool can_seek() const override { return true; }
  [[nodiscard]] std::uint64_t size() const override { return tail_at_ + tail_.size(); }

private:
  std::string read_tail() {
    constexpr std::size_t room_to_grow = std::size_t{8} << 20U;
    std::string bytes(file_->size() - tail_at_ + room_to_grow, '\0');
    bytes.resize(file_->read(tail_at_, bytes));
    bytes.shrink_to_fit();
    return bytes;
  }

  std::unique_ptr<byte_source> file_;
  std::uint64_t tail_at_ = 0;
  std::string tail_;
};

} // namespace

bool is_being_written(const std::string& path) {
  const int descriptor = open(path == "-" ? "/dev/stdin" : path.c_str(), O_RDONLY | O_CLOEXEC);
  const bool is_locked = flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  close(descriptor);
  return is_locked;
}

std::unique_ptr<byte_source> frozen(std::unique_ptr<byte_source> file) {
  return std::make_unique<frozen_source>(std::move(file));
}

} // namespace tscope::tools

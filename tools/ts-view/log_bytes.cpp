#include "ts-view/log_bytes.hpp"

#include "reader/decompression.hpp"
#include "reader/file_source.hpp"

#include <algorithm>
#include <mutex>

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

class shared_source final : public byte_source {
public:
  explicit shared_source(std::unique_ptr<byte_source> source) : source_(std::move(source)) {}

  std::size_t read(std::uint64_t offset, std::span<char> into) override {
    const std::lock_guard lock(mutex_);
    return source_->read(offset, into);
  }

  [[nodiscard]] bool can_seek() const override { return true; }
  [[nodiscard]] std::string trouble() const override {
    const std::lock_guard lock(mutex_);
    return source_->trouble();
  }

private:
  mutable std::mutex mutex_;
  std::unique_ptr<byte_source> source_;
};

} // namespace

log_bytes open_as_it_is(const std::string& path) {
  std::unique_ptr<byte_source> source = eventlog::decompressed(eventlog::open_file(path));
  if (source->can_seek()) return {std::make_unique<frozen_source>(std::move(source)), true};
  return {std::make_unique<shared_source>(eventlog::make_seekable(std::move(source))), false};
}

} // namespace tscope::tools

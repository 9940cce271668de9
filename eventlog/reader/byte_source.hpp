// Where a log's bytes come from.
#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace tscope::eventlog {

/// The input cannot be read as a log at all.
class read_error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// It is a log, but its header is cut or damaged.
struct header_error : read_error {
  explicit header_error(const std::string& message, bool ends_early = false)
      : read_error(message), is_cut(ends_early) {}

  bool is_cut;
};

class byte_source {
public:
  byte_source() = default;
  byte_source(const byte_source&) = delete;
  byte_source& operator=(const byte_source&) = delete;
  virtual ~byte_source() = default;

  /// Fills some of `into` from `offset` on, and gives 0 only at the end. A source that cannot seek
  /// expects each call to go on where the last one ended.
  virtual std::size_t read(std::uint64_t offset, std::span<char> into) = 0;

  [[nodiscard]] virtual bool can_seek() const = 0;

  /// Bytes in all, or 0 if that is unknown.
  [[nodiscard]] virtual std::uint64_t size() const { return 0; }

  /// For a stream, the bytes that it has taken in to make those that it has given.
  [[nodiscard]] virtual std::uint64_t packed_so_far() const { return 0; }

  /// Why the bytes ended early, if the source knows.
  [[nodiscard]] virtual std::string trouble() const { return {}; }
};

class memory_source final : public byte_source {
public:
  explicit memory_source(std::string_view bytes) : bytes_(bytes) {}

  std::size_t read(std::uint64_t offset, std::span<char> into) override {
    return offset < bytes_.size() ? bytes_.copy(into.data(), into.size(), offset) : 0;
  }
  [[nodiscard]] bool can_seek() const override { return true; }
  [[nodiscard]] std::uint64_t size() const override { return bytes_.size(); }

private:
  std::string_view bytes_;
};

/// A buffer that slides over a source.
class byte_window {
public:
  /// The most that one call may ask to see.
  static constexpr std::size_t max_lookahead = std::size_t{192} << 10U;

  /// This much past the buffered bytes can be read, so that short copies can have one size.
  static constexpr std::size_t slack = 16;

  explicit byte_window(byte_source& source) : source_(&source), buffer_(capacity + slack) {}

  [[nodiscard]] std::uint64_t offset() const { return start_offset_ + position_; }
  [[nodiscard]] std::string_view buffered() const {
    return {buffer_.data() + position_, filled_ - position_};
  }

  /// What is buffered, which is at least `wanted` bytes unless the source ends sooner.
  std::string_view peek(std::size_t wanted) {
    if (filled_ - position_ < wanted) refill(wanted);
    return buffered();
  }

  /// Within what is buffered.
  void skip(std::size_t count) { position_ += count; }

  void seek(std::uint64_t target);

  /// For a source whose bytes may have changed.
  void forget_unread() { filled_ = position_; }

  [[nodiscard]] std::string trouble() const { return source_->trouble(); }

private:
  static constexpr std::size_t read_size = std::size_t{64} << 10U;
  static constexpr std::size_t capacity = 2 * max_lookahead + read_size;

  void refill(std::size_t wanted);

  byte_source* source_;
  std::vector<char> buffer_;
  std::uint64_t start_offset_ = 0;
  std::size_t position_ = 0;
  std::size_t filled_ = 0;
};

} // namespace tscope::eventlog

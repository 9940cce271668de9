#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

#include <sys/uio.h>

namespace tscope::trace {

/// Bytes to be written in one system call, left where they are. Call `clear` first.
class piece_list {
public:
  void add(std::string_view bytes) {
    size_ += bytes.size();
    iovec& last = pieces_[end_ - 1];
    if (end_ != first_ && static_cast<const char*>(last.iov_base) + last.iov_len == bytes.data())
      last.iov_len += bytes.size();
    else
      pieces_[end_++] = piece_of(bytes);
  }

  /// There is room for one of these.
  void add_in_front(std::string_view bytes) {
    size_ += bytes.size();
    pieces_[--first_] = piece_of(bytes);
  }

  /// Takes `count` bytes off the front, and copies them to `copy` unless that is null.
  void remove_prefix(std::size_t count, char* copy = nullptr) {
    size_ -= count;
    while (count != 0) {
      iovec& piece = pieces_[first_];
      const std::size_t taken = std::min(count, piece.iov_len);
      if (copy != nullptr)
        copy = std::copy_n(static_cast<const char*>(piece.iov_base), taken, copy);
      piece = {static_cast<char*>(piece.iov_base) + taken, piece.iov_len - taken};
      count -= taken;
      if (piece.iov_len == 0) ++first_;
    }
  }

  void clear() {
    first_ = end_ = 1;
    size_ = 0;
  }

  [[nodiscard]] std::span<const iovec> pieces() const {
    return std::span(pieces_).subspan(first_, end_ - first_);
  }
  [[nodiscard]] std::size_t size() const { return size_; }

private:
  static iovec piece_of(std::string_view bytes) {
    return {const_cast<char*>(bytes.data()), bytes.size()};
  }

  std::array<iovec, 1024> pieces_{};
  std::size_t first_ = 0;
  std::size_t end_ = 0;
  std::size_t size_ = 0;
};

} // namespace tscope::trace

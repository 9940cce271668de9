#include "reader/byte_source.hpp"

#include <cstring>

namespace tscope::eventlog {

void byte_window::refill(std::size_t wanted) {
  if (position_ + wanted + read_size > capacity) {
    std::memmove(buffer_.data(), buffer_.data() + position_, filled_ - position_);
    start_offset_ += position_;
    filled_ -= position_;
    position_ = 0;
  }
  while (filled_ - position_ < wanted) {
    const std::size_t got =
        source_->read(start_offset_ + filled_, std::span(buffer_).subspan(filled_, read_size));
    if (got == 0) return;
    filled_ += got;
  }
}

void byte_window::seek(std::uint64_t target) {
  if (target >= start_offset_ && target <= start_offset_ + filled_) {
    position_ = target - start_offset_;
  } else {
    start_offset_ = target;
    position_ = filled_ = 0;
  }
}

} // namespace tscope::eventlog

#include "index/index_file.hpp"

#include <system_error>

#include <unistd.h>
#include <zstd.h>

namespace tscope::eventlog::index {

/// More than any frame that we write, so that damage cannot ask for absurd memory.
constexpr std::uint64_t largest_frame = std::uint64_t{1} << 30U;

index_file::~index_file() {
  ZSTD_freeCCtx(compressor_);
  close(descriptor_);
}

frame_place index_file::add_bytes(std::string_view bytes) {
  if (compressor_ == nullptr) {
    compressor_ = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(compressor_, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(compressor_, ZSTD_c_checksumFlag, 1);
  }
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  const std::size_t size =
      ZSTD_compress2(compressor_, frame.data(), frame.size(), bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  append({frame.data(), size});
  return {size_ - size, size};
}

void index_file::append(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
    if (written < 0)
      throw std::system_error(errno, std::generic_category(), "cannot write the index");
    bytes.remove_prefix(static_cast<std::size_t>(written));
    size_ += static_cast<std::uint64_t>(written);
  }
}

void index_file::end_with(frame_place contents) {
  append(timeline::packed(contents));
}

frame_place index_file::place_of_contents() const {
  const auto size = static_cast<std::uint64_t>(lseek(descriptor_, 0, SEEK_END));
  frame_place place;
  timeline::unpack(read_raw({size - sizeof place, sizeof place}), place);
  return place;
}

std::string index_file::read_raw(frame_place place) const {
  if (place.size > largest_frame) throw timeline::damaged();
  std::string bytes(place.size, '\0');
  if (pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(place.offset)) !=
      std::ssize(bytes))
    throw timeline::damaged();
  return bytes;
}

std::string index_file::read_bytes(frame_place place) const {
  const std::string frame = read_raw(place);
  const std::uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > largest_frame) throw timeline::damaged();
  std::string bytes(size, '\0');
  if (ZSTD_decompress(bytes.data(), bytes.size(), frame.data(), frame.size()) != size)
    throw timeline::damaged();
  return bytes;
}

} // namespace tscope::eventlog::index

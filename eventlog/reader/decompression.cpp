#include "reader/decompression.hpp"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

namespace tscope::eventlog {
namespace {

/// Reads a source from front to back, of which `start` has been read already. By itself it changes
/// nothing.
class stream_source : public byte_source {
public:
  stream_source(std::unique_ptr<byte_source> source, std::string_view start)
      : source_(std::move(source)), buffer_(std::size_t{64} << 10U),
        pending_(buffer_.data(), start.size()), offset_(start.size()) {
    start.copy(buffer_.data(), start.size());
  }

  std::size_t read(std::uint64_t /*offset*/, std::span<char> into) final {
    while (trouble_.empty()) {
      // A decoder may hold output back, so it gets a turn before more input is waited for.
      if (const std::size_t produced = decode(pending_, into); produced != 0) return produced;
      if (pending_.empty() && trouble_.empty() && !refill()) {
        if (is_inside_frame_) trouble_ = "the compressed data ends early";
        break;
      }
    }
    return 0;
  }

  [[nodiscard]] bool can_seek() const final { return false; }
  [[nodiscard]] std::uint64_t packed_so_far() const final { return offset_; }
  [[nodiscard]] std::string trouble() const final { return trouble_; }

protected:
  /// Takes what it uses off `input`, and gives the number of bytes produced.
  virtual std::size_t decode(std::string_view& input, std::span<char> into) {
    const std::size_t size = input.copy(into.data(), into.size());
    input.remove_prefix(size);
    return size;
  }

  void fail(const char* why) {
    trouble_ = std::string("the compressed data is damaged (") +
               (why != nullptr ? why : "no reason given") + ")";
  }
  void set_inside_frame(bool is_inside) { is_inside_frame_ = is_inside; }

  /// Tapes, `dd` and `tar` fill a last block with zeros, and no frame starts with one.
  void skip_padding(std::string_view& input) const {
    if (!is_inside_frame_)
      input.remove_prefix(std::min(input.find_first_not_of('\0'), input.size()));
  }

private:
  bool refill() {
    pending_ = {buffer_.data(), source_->read(offset_, buffer_)};
    offset_ += pending_.size();
    return !pending_.empty();
  }

  std::unique_ptr<byte_source> source_;
  std::vector<char> buffer_;
  std::string_view pending_;
  std::uint64_t offset_;
  std::string trouble_;
  bool is_inside_frame_ = false;
};

class gzip_source final : public stream_source {
public:
  gzip_source(std::unique_ptr<byte_source> source, std::string_view start)
      : stream_source(std::move(source), start) {
    constexpr int with_gzip_header = 16;
    if (inflateInit2(&stream_, MAX_WBITS + with_gzip_header) != Z_OK) throw std::bad_alloc();
  }
  gzip_source(const gzip_source&) = delete;
  gzip_source& operator=(const gzip_source&) = delete;
  ~gzip_source() override { inflateEnd(&stream_); }

private:
  std::size_t decode(std::string_view& input, std::span<char> into) override {
    skip_padding(input);
    stream_.next_in = reinterpret_cast<const Bytef*>(input.data());
    stream_.avail_in = static_cast<uInt>(input.size());
    stream_.next_out = reinterpret_cast<Bytef*>(into.data());
    stream_.avail_out = static_cast<uInt>(into.size());
    const int result = inflate(&stream_, Z_NO_FLUSH);
    input.remove_prefix(input.size() - stream_.avail_in);
    if (result == Z_OK || result == Z_STREAM_END)
      set_inside_frame(result == Z_OK);
    else if (result != Z_BUF_ERROR)
      fail(stream_.msg);
    // Another member may follow.
    if (result == Z_STREAM_END) inflateReset(&stream_);
    return into.size() - stream_.avail_out;
  }

  z_stream stream_{};
};

class zstd_source final : public stream_source {
public:
  zstd_source(std::unique_ptr<byte_source> source, std::string_view start)
      : stream_source(std::move(source), start) {
    if (!stream_) throw std::bad_alloc();
    // As for zstd --long=31. Memory is touched only as far as the log fills the window.
    ZSTD_DCtx_setParameter(stream_.get(), ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  }

private:
  std::size_t decode(std::string_view& input, std::span<char> into) override {
    skip_padding(input);
    ZSTD_inBuffer from{input.data(), input.size(), 0};
    ZSTD_outBuffer to{into.data(), into.size(), 0};
    const std::size_t wanted = ZSTD_decompressStream(stream_.get(), &to, &from);
    input.remove_prefix(from.pos);
    if (ZSTD_isError(wanted) != 0)
      fail(ZSTD_getErrorName(wanted));
    else if (from.pos != 0 || to.pos != 0)
      set_inside_frame(wanted != 0);
    return to.pos;
  }

  std::unique_ptr<ZSTD_DStream, std::size_t (*)(ZSTD_DStream*)> stream_{ZSTD_createDStream(),
                                                                        ZSTD_freeDStream};
};

} // namespace

std::unique_ptr<byte_source> decompressed(std::unique_ptr<byte_source> source) {
  std::string start(4, '\0');
  std::size_t size = 0;
  for (std::size_t got = 1; got != 0 && size < start.size(); size += got)
    got = source->read(size, std::span(start).subspan(size));
  start.resize(size);

  if (start.starts_with("\x1f\x8b")) return std::make_unique<gzip_source>(std::move(source), start);
  // Frames to be skipped have 16 magic numbers. pzstd starts with one.
  const bool is_skippable =
      start.ends_with("\x2a\x4d\x18") && (static_cast<unsigned char>(start[0]) >> 4U) == 5;
  if (start == "\x28\xb5\x2f\xfd" || is_skippable)
    return std::make_unique<zstd_source>(std::move(source), start);
  if (source->can_seek()) return source;
  return std::make_unique<stream_source>(std::move(source), start);
}

} // namespace tscope::eventlog

// An index's file: zstd frames with checksums, and at the end the place of the one that lists the
// others. So damage shows wherever it is, as soon as that part is read.
#pragma once

#include "timeline/slices/packing.hpp"

#include <memory>

struct ZSTD_CCtx_s; // NOLINT(readability-identifier-naming)

namespace tscope::eventlog::index {

struct frame_place {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

class index_file {
public:
  /// It closes the descriptor.
  explicit index_file(int descriptor) : descriptor_(descriptor) {}
  index_file(const index_file&) = delete;
  index_file& operator=(const index_file&) = delete;
  ~index_file();

  /// These two throw std::system_error.
  template <class Value> frame_place add(const Value& value) {
    return add_bytes(timeline::packed(value));
  }
  void end_with(frame_place contents);

  /// These two throw `damaged`. Any thread may call them.
  template <class Value> [[nodiscard]] Value read(frame_place place) const {
    Value value{};
    timeline::unpack(read_bytes(place), value);
    return value;
  }
  [[nodiscard]] frame_place place_of_contents() const;

private:
  frame_place add_bytes(std::string_view bytes);
  void append(std::string_view bytes);
  [[nodiscard]] std::string read_raw(frame_place place) const;
  [[nodiscard]] std::string read_bytes(frame_place place) const;

  int descriptor_;
  std::uint64_t size_ = 0;
  ZSTD_CCtx_s* compressor_ = nullptr;
};

} // namespace tscope::eventlog::index

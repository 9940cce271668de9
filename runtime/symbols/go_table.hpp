// The table that Go's runtime has of its own functions, which `strip` leaves. From Go 1.18 on.
#pragma once

#include "symbols/debug_info.hpp"

#include <optional>
#include <span>

namespace tscope::symbols {

class go_table {
public:
  /// `text` is where the code starts, should the table not say.
  go_table(std::span<const std::uint8_t> bytes, std::uint64_t text);

  [[nodiscard]] std::optional<source_frame> frame_at(std::uint64_t address) const;
  /// How far the stack pointer is below where it was at the function's start. Nothing where the
  /// stack ends, or goes on in another.
  [[nodiscard]] std::optional<std::uint64_t> frame_size_at(std::uint64_t address) const;

private:
  /// These give 0 or nothing outside the table.
  template <class Word> [[nodiscard]] Word word_at(std::uint64_t offset) const;
  [[nodiscard]] std::string text_at(std::uint64_t offset) const;
  /// The offset of the function's record.
  [[nodiscard]] std::optional<std::uint64_t> function_at(std::uint64_t address) const;
  [[nodiscard]] std::optional<std::int64_t> value_at(std::uint64_t function, unsigned field,
                                                     std::uint64_t address) const;

  std::span<const std::uint8_t> bytes_;
  std::uint64_t count_ = 0;
  std::uint64_t text_ = 0;
  std::uint64_t names_ = 0;
  std::uint64_t units_ = 0;
  std::uint64_t files_ = 0;
  std::uint64_t values_ = 0;
  std::uint64_t functions_ = 0;
};

} // namespace tscope::symbols

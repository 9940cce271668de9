#include "symbols/go_table.hpp"

#include "text/name_parts.hpp"

#include <algorithm>
#include <cstring>
#include <ranges>

namespace tscope::symbols {
namespace {

// In a function's record.
constexpr unsigned name_field = 4;
constexpr unsigned stack_field = 16;
constexpr unsigned file_field = 20;
constexpr unsigned line_field = 24;
constexpr unsigned unit_field = 32;

} // namespace

template <class Word> Word go_table::word_at(std::uint64_t offset) const {
  Word word = 0;
  if (offset < bytes_.size() && bytes_.size() - offset >= sizeof word)
    std::memcpy(&word, &bytes_[offset], sizeof word);
  return word;
}

std::string go_table::text_at(std::uint64_t offset) const {
  const auto rest = bytes_.subspan(std::min(offset, bytes_.size()));
  return {rest.begin(), std::ranges::find(rest, 0)};
}

go_table::go_table(std::span<const std::uint8_t> bytes, std::uint64_t text) : bytes_(bytes) {
  constexpr std::uint32_t since_1_18 = 0xfffffff0;
  if ((word_at<std::uint32_t>(0) & ~1U) != since_1_18 || word_at<std::uint8_t>(7) != 8) return;
  const auto field = [this](std::uint64_t index) { return word_at<std::uint64_t>(8 * index); };
  count_ = std::min(field(1), bytes.size() / 8);
  text_ = field(3) != 0 ? field(3) : text;
  names_ = field(4);
  units_ = field(5);
  files_ = field(6);
  values_ = field(7);
  functions_ = field(8);
}

std::optional<std::uint64_t> go_table::function_at(std::uint64_t address) const {
  // One more entry has the end of the last.
  const auto entries = std::views::iota(std::uint32_t{0}, static_cast<std::uint32_t>(count_ + 1));
  const std::uint64_t after = static_cast<std::uint64_t>(
      std::ranges::upper_bound(entries, address, {},
                               [this](std::uint64_t index) {
                                 return text_ + word_at<std::uint32_t>(functions_ + 8 * index);
                               }) -
      entries.begin());
  if (after == 0 || after > count_) return std::nullopt;
  return functions_ + word_at<std::uint32_t>(functions_ + 8 * after - 4);
}

/// A table has pairs of steps: in the value, and in the address up to which that holds.
std::optional<std::int64_t> go_table::value_at(std::uint64_t function, unsigned field,
                                               std::uint64_t address) const {
  std::uint64_t at = values_ + word_at<std::uint32_t>(function + field);
  const auto take = [&] {
    std::uint32_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
      const auto byte = word_at<std::uint8_t>(at++);
      number |= (byte & 0x7fU) << shift % 32;
      if (byte < 0x80) return number;
    }
  };
  if (at == values_) return std::nullopt;
  const std::uint64_t start = text_ + word_at<std::uint32_t>(function);
  std::int64_t value = -1;
  for (std::uint64_t reached = start; reached <= address;) {
    const std::uint32_t step = take();
    if (at > bytes_.size() || (step == 0 && reached != start)) return std::nullopt;
    value += (step & 1U) != 0 ? -1 - std::int64_t{step / 2} : step / 2;
    reached += std::uint64_t{take()} * word_at<std::uint8_t>(6);
  }
  return value;
}

std::optional<source_frame> go_table::frame_at(std::uint64_t address) const {
  const auto function = function_at(address);
  if (!function) return std::nullopt;
  source_frame found{text_at(names_ + word_at<std::uint32_t>(*function + name_field)), "", 0};
  const auto file = value_at(*function, file_field, address);
  if (const auto line = value_at(*function, line_field, address); file && line) {
    const std::uint64_t index =
        word_at<std::uint32_t>(*function + unit_field) + static_cast<std::uint64_t>(*file);
    found.file = text_at(files_ + word_at<std::uint32_t>(units_ + 4 * index));
    found.line = static_cast<std::uint32_t>(*line);
  }
  return found;
}

std::optional<std::uint64_t> go_table::frame_size_at(std::uint64_t address) const {
  const auto function = function_at(address);
  if (!function || eventlog::starts_with_any(
                       text_at(names_ + word_at<std::uint32_t>(*function + name_field)),
                       {"runtime.goexit", "runtime.mstart", "runtime.mcall", "runtime.morestack",
                        "runtime.systemstack", "runtime.asmcgocall", "runtime.sigtramp"}))
    return std::nullopt;
  const auto size = value_at(*function, stack_field, address);
  return size && *size >= 0 ? std::optional(static_cast<std::uint64_t>(*size)) : std::nullopt;
}

} // namespace tscope::symbols

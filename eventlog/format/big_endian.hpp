#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace tscope::eventlog {

template <std::size_t Width>
using unsigned_of_width = std::conditional_t<
    Width == 1, std::uint8_t,
    std::conditional_t<Width == 2, std::uint16_t,
                       std::conditional_t<Width == 4, std::uint32_t, std::uint64_t>>>;

template <class Unsigned> constexpr Unsigned swap_if_little_endian(Unsigned value) {
  if constexpr (std::endian::native == std::endian::big || sizeof value == 1)
    return value;
  else if constexpr (sizeof value == 2)
    return __builtin_bswap16(value);
  else if constexpr (sizeof value == 4)
    return __builtin_bswap32(value);
  else
    return __builtin_bswap64(value);
}

/// Stores the low `Width` bytes of `value`, and returns their end.
template <std::size_t Width, class Value>
[[gnu::always_inline]] inline char* store(char* at, Value value) {
  const auto swapped = swap_if_little_endian(static_cast<unsigned_of_width<Width>>(value));
  std::memcpy(at, &swapped, Width);
  return at + Width;
}

template <std::size_t Width>
[[gnu::always_inline]] inline unsigned_of_width<Width> load(const char* at) {
  unsigned_of_width<Width> value{};
  std::memcpy(&value, at, Width);
  return swap_if_little_endian(value);
}

} // namespace tscope::eventlog

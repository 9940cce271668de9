#pragma once

#include <array>
#include <cstdint>

namespace tscope {

/// An ELF note that each copy of the tracer has, so that ts-record can tell one that is linked
/// statically, even when stripped.
struct elf_note {
  std::uint32_t name_size = 7;
  std::uint32_t description_size = 0;
  std::uint32_t type = 1;
  std::array<char, 8> name{"tscope"};
};

inline constexpr elf_note tracer_note;

} // namespace tscope

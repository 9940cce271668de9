// Fibonacci hashing, for tables by address or id. The top bits of the product are the well mixed.
#pragma once

#include <cstdint>

namespace tscope {

/// 2^64 over the golden ratio.
inline constexpr std::uint64_t golden_fraction = 0x9e3779b97f4a7c15;

constexpr std::uint64_t hash_of(std::uint64_t key) {
  return key * golden_fraction;
}

inline std::uint64_t hash_of(const volatile void* address) {
  return hash_of(reinterpret_cast<std::uintptr_t>(address));
}

} // namespace tscope

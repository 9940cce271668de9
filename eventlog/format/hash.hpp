// Fibonacci hashing, for tables by address or id. The top bits of the product are the well mixed.
#pragma once

#include <cstdint>

namespace tscope {

/// 2^64 over the golden ratio.
inline constexpr std::uint64_t golden_fraction = 0x9e3779b97f4a7c15;

constexpr std::uint64_t hash_of(std::uint64_t key) {
  return key * golden_fraction;
}

/// One id for two, of which every bit is well mixed.
constexpr std::uint64_t mixed(std::uint64_t first, std::uint64_t second) {
  const std::uint64_t sum = hash_of(hash_of(first + 1) ^ hash_of(first + 1) >> 32U) + second;
  const std::uint64_t spread = hash_of(sum ^ sum >> 29U);
  return spread ^ spread >> 32U;
}

inline std::uint64_t hash_of(const volatile void* address) {
  return hash_of(reinterpret_cast<std::uintptr_t>(address));
}

} // namespace tscope

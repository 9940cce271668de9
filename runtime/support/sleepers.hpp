// Which engines are asleep on which objects, so that a waker that finds none pays a few loads.
#pragma once

#include "format/hash.hpp"
#include "support/futex.hpp"

#include <array>

namespace tscope {

/// A bit for each engine. Only that engine changes it, with seq_cst, before it sleeps and after.
struct alignas(cache_line) sleeper_set {
  std::array<std::atomic<std::uint64_t>, 8> words{};

  [[nodiscard, gnu::always_inline]] bool has_any() const {
    std::uint64_t all = 0;
#pragma GCC unroll 8
    for (const auto& word : words) all |= word.load(std::memory_order_relaxed);
    return all != 0;
  }
};

constexpr unsigned sleeper_set_bits = 10;
using sleeper_table = std::array<sleeper_set, 1U << sleeper_set_bits>;

inline std::size_t sleeper_set_of(const void* object) {
  return hash_of(object) >> (64 - sleeper_set_bits);
}

inline constexpr unsigned all_sleepers = ~0U;

} // namespace tscope

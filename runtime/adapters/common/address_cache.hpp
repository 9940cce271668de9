#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

namespace tscope::adapters {

/// What has been found out about addresses of code: a value below 2^21 for each. It takes no lock,
/// and may forget. What a thread did before `remember` is visible after a `find` that succeeds.
class address_cache {
public:
  [[nodiscard]] std::optional<std::uint32_t> find(const void* address) const {
    const key wanted = key_of(address);
    for (const std::atomic<std::uint64_t>& entry : sets_[wanted.set])
      if (const std::uint64_t seen = entry.load(std::memory_order_acquire);
          (seen & tag_mask) == wanted.tag)
        return static_cast<std::uint32_t>(seen >> tag_bits);
    return std::nullopt;
  }

  void remember(const void* address, std::uint32_t value) {
    const key fresh = key_of(address);
    auto& ways = sets_[fresh.set];
    for (std::size_t way = ways.size() - 1; way != 0; --way)
      ways[way].store(ways[way - 1].load(std::memory_order_acquire), std::memory_order_release);
    ways[0].store(std::uint64_t{value} << tag_bits | fresh.tag, std::memory_order_release);
  }

  void clear() {
    for (auto& ways : sets_)
      for (std::atomic<std::uint64_t>& entry : ways)
        if (entry.load(std::memory_order_relaxed) != 0) entry.store(0, std::memory_order_relaxed);
  }

private:
  /// An entry is one word, so that it is never seen torn: the value, above the bits of the address
  /// that its set does not imply. The lowest bit tells it from an empty one.
  static constexpr unsigned set_bits = 10;
  static constexpr unsigned tag_bits = 43;
  static constexpr std::uint64_t tag_mask = (std::uint64_t{1} << tag_bits) - 1;

  struct key {
    std::size_t set;
    std::uint64_t tag;
  };

  static key key_of(const void* address) {
    const auto bits = reinterpret_cast<std::uintptr_t>(address);
    const std::uint64_t upper = bits >> set_bits;
    return {(bits ^ upper) % (1U << set_bits), (upper << 1U | 1U) & tag_mask};
  }

  std::array<std::array<std::atomic<std::uint64_t>, 4>, 1U << set_bits> sets_{};
};

} // namespace tscope::adapters

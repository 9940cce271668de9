#pragma once

#include "format/hash.hpp"

#include <algorithm>
#include <array>

namespace tscope::mpi {

/// A table that needs no allocator, and is all zeros until it is used. A key is never 0. Where
/// eight keys want the same place, a ninth pushes one out.
template <class Value, unsigned Bits> class fixed_map {
public:
  Value* find(std::uint64_t key) {
    set& its = set_of(key);
    const auto found = std::ranges::find(its.keys, key);
    return found != its.keys.end() && key != 0 ? &its.value_at(found) : nullptr;
  }

  /// A new one is all zeros.
  Value& operator[](std::uint64_t key) {
    if (Value* known = find(key)) return *known;
    set& its = set_of(key);
    auto* spare = std::ranges::find(its.keys, 0U);
    if (spare == its.keys.end()) spare = its.keys.begin() + pushed_out_++ % ways;
    *spare = key;
    return its.value_at(spare) = {};
  }

  void erase(std::uint64_t key) { std::ranges::replace(set_of(key).keys, key, 0U); }

private:
  static constexpr std::size_t ways = 8;

  struct set {
    std::array<std::uint64_t, ways> keys;
    std::array<Value, ways> values;

    Value& value_at(const std::uint64_t* key) {
      return values[static_cast<std::size_t>(key - keys.data())];
    }
  };

  set& set_of(std::uint64_t key) { return sets_[hash_of(key) >> (64 - Bits)]; }

  std::array<set, std::size_t{1} << Bits> sets_{};
  std::size_t pushed_out_ = 0;
};

} // namespace tscope::mpi

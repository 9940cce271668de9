// Durations, summed up in constant memory.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

namespace tscope::eventlog {

/// 0 where there is nothing to divide by.
template <class Part, class Whole> double ratio(Part part, Whole whole) {
  return whole != 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

struct moments {
  std::uint64_t count = 0;
  std::uint64_t total = 0;
  std::uint64_t least = 0;
  std::uint64_t most = 0;
  double squares = 0;

  void add(std::uint64_t value) {
    least = count++ == 0 ? value : std::min(least, value);
    most = std::max(most, value);
    total += value;
    const auto exact = static_cast<double>(static_cast<std::int64_t>(value));
    squares += exact * exact;
  }

  void include(const moments& more) {
    least = count == 0 ? more.least : std::min(least, more.least);
    most = std::max(most, more.most);
    count += more.count;
    total += more.total;
    squares += more.squares;
  }

  [[nodiscard]] double mean() const { return ratio(total, count); }
  [[nodiscard]] double deviation() const {
    return std::sqrt(std::max(ratio(squares, count) - mean() * mean(), 0.0));
  }
};

/// Entry n counts the values below 2^n that no earlier entry does.
struct octaves {
  std::array<std::uint64_t, 48> counts{};

  void add(std::uint64_t value, std::uint64_t times = 1) {
    counts[std::min(static_cast<std::size_t>(std::bit_width(value)), counts.size() - 1)] += times;
  }
};

/// Quantiles to within 1.6%.
class quantiles {
public:
  void add(std::uint64_t value, std::uint64_t times = 1) {
    const std::size_t index = index_of(value);
    if (counts_.empty()) first_ = index;
    if (index < first_) {
      counts_.insert(counts_.begin(), first_ - index, 0);
      first_ = index;
    }
    if (index - first_ >= counts_.size()) counts_.resize(index - first_ + 1);
    counts_[index - first_] += times;
  }

  [[nodiscard]] std::uint64_t count_below(std::uint64_t value) const {
    const std::size_t end = std::min(std::max(index_of(value), first_) - first_, counts_.size());
    return std::accumulate(counts_.begin(), counts_.begin() + static_cast<std::ptrdiff_t>(end),
                           std::uint64_t{0});
  }

  /// `of` has the same values.
  [[nodiscard]] std::uint64_t at(double share, const moments& of) const {
    const auto rank = static_cast<std::uint64_t>(std::ceil(share * static_cast<double>(of.count)));
    std::uint64_t seen = 0;
    for (std::size_t index = 0; index < counts_.size(); ++index)
      if ((seen += counts_[index]) >= rank)
        return std::clamp(middle_of(first_ + index), of.least, of.most);
    return of.most;
  }

private:
  static constexpr unsigned step_bits = 5;

  static std::size_t index_of(std::uint64_t value) {
    const auto shift = static_cast<std::size_t>(std::bit_width(value >> (step_bits + 1)));
    return (shift << step_bits) + (value >> shift);
  }

  static std::uint64_t middle_of(std::size_t index) {
    const std::size_t shift = std::max<std::size_t>(index >> step_bits, 1) - 1;
    return ((index - (shift << step_bits)) << shift) + (std::uint64_t{1} << shift) / 2;
  }

  std::size_t first_ = 0;
  std::vector<std::uint64_t> counts_;
};

/// How many of something there are now, and the most that there have been.
struct level {
  std::int64_t now = 0;
  std::int64_t peak = 0;

  void rise() { peak = std::max(peak, ++now); }
  void fall() { --now; }
  void forget_peak() { peak = now; }
};

} // namespace tscope::eventlog

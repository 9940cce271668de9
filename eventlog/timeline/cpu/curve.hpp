// Running totals that are known at some times, with straight lines in between.
#pragma once

#include "timeline/sites/distribution.hpp"

#include <functional>

namespace tscope::eventlog {

/// For a figure that damage may have made negative or absurd.
inline std::uint64_t whole_number(double figure) {
  return figure > 0 ? static_cast<std::uint64_t>(std::min(figure + 0.5, 0x1p56)) : 0;
}

/// A point is a struct of doubles alone. This applies `combine` to each field of two.
template <class Point, class Combine>
Point by_field(const Point& left, const Point& right, Combine combine) {
  using fields = std::array<double, sizeof(Point) / sizeof(double)>;
  auto result = std::bit_cast<fields>(left);
  std::ranges::transform(result, std::bit_cast<fields>(right), result.begin(), combine);
  return std::bit_cast<Point>(result);
}

/// A point has a `time`, and `is_kept` is 1 if thinning must not drop it.
template <class Point> struct curve {
  /// In time order.
  std::vector<Point> points;

  /// It is flat before the first point and after the last.
  [[nodiscard]] Point at(double time) const {
    if (points.empty()) return {};
    const auto after = std::ranges::upper_bound(points, time, {}, &Point::time);
    if (after == points.begin()) return points.front();
    if (after == points.end()) return points.back();
    const Point& before = *std::prev(after);
    const double share = (time - before.time) / (after->time - before.time);
    return by_field(before, *after,
                    [share](double from, double to) { return from + share * (to - from); });
  }

  /// Its `time` is how much of that stretch the curve covers.
  [[nodiscard]] Point between(double from, double to) const {
    return by_field(at(to), at(from), std::minus{});
  }

  void sort() { std::ranges::stable_sort(points, {}, &Point::time); }

  /// Drops the points that are closer than `spacing` to the one before, and says how many.
  std::size_t thin(double spacing) {
    std::size_t count = 0;
    for (const Point& each : points)
      if (count == 0 || each.is_kept != 0 || &each == &points.back() ||
          each.time >= points[count - 1].time + spacing)
        points[count++] = each;
    const std::size_t dropped = points.size() - count;
    points.resize(count);
    points.shrink_to_fit();
    return dropped;
  }
};

/// Keeps the points of many curves within a bound, by spacing them ever wider.
class point_budget {
public:
  point_budget(std::size_t most, double least_spacing) : most_(most), spacing_(least_spacing) {}

  [[nodiscard]] double spacing() const { return spacing_; }
  /// Whether the points that must be kept have filled it.
  [[nodiscard]] bool is_spent() const { return is_spent_; }

  /// For points that must be kept, such as those of one more thread.
  void allow(std::size_t more) { most_ += 2 * more; }

  /// For each new point. `thin_all(spacing)` says how many it has dropped.
  template <class Thin> void count_one(Thin thin_all) {
    constexpr double an_hour = 3.6e12;
    if (++count_ < most_ || is_spent_) return;
    while (4 * count_ > 3 * most_ && spacing_ < an_hour) count_ -= thin_all(spacing_ *= 2);
    is_spent_ = 4 * count_ > 3 * most_;
  }

private:
  std::size_t most_;
  double spacing_;
  std::size_t count_ = 0;
  bool is_spent_ = false;
};

} // namespace tscope::eventlog

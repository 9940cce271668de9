// A figure from noisy runs.
#pragma once

#include "timeline/thresholds.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace tscope::eventlog {

struct estimate {
  double value = 0;
  /// The square of its standard error.
  double variance = 0;

  /// From a single run.
  static estimate once(double value) {
    return {value, std::pow(threshold::usual_noise * value, 2)};
  }

  /// The median. Two or three runs may agree by chance, so the usual noise counts as one more.
  static estimate from(std::vector<double> values) {
    std::ranges::sort(values);
    const auto count = static_cast<double>(values.size());
    const double median = (values.at(values.size() / 2) + values.at((values.size() - 1) / 2)) / 2;
    if (values.size() == 1) return once(median);
    double squares = once(median).variance;
    for (const double each : values) squares += std::pow(each - median, 2);
    return {median, std::numbers::pi / 2 * squares / count / count};
  }

  [[nodiscard]] double error() const { return std::sqrt(variance); }
  [[nodiscard]] double relative_error() const { return value != 0 ? error() / std::abs(value) : 0; }
  [[nodiscard]] bool exceeds_noise() const {
    return std::abs(value) > threshold::errors_of_noise * error();
  }
  /// 0 within the noise, and nearly all of the value far beyond it. It has no jump between.
  [[nodiscard]] double beyond_noise() const {
    return exceeds_noise() ? value - std::pow(threshold::errors_of_noise, 2) * variance / value : 0;
  }

  estimate operator+(const estimate& other) const {
    return {value + other.value, variance + other.variance};
  }
  estimate operator-(const estimate& other) const {
    return {value - other.value, variance + other.variance};
  }
};

} // namespace tscope::eventlog

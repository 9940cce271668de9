// What ts-prof prints.
#pragma once

#include "analysis/profile/profile_views.hpp"

namespace tscope::eventlog {

class profile_text {
public:
  struct style {
    bool shows_counts = false;
    bool shows_lines = false;
    /// A row whose share of stacks is under this is left out.
    double threshold = 0;
    std::optional<text_pattern> keep;
  };

  profile_text(const profile& samples, style wanted)
      : samples_(&samples), style_(std::move(wanted)), paths_(samples, style_.keep),
        rows_(rows_of(samples)) {}

  [[nodiscard]] std::string flat() const;
  [[nodiscard]] std::string tree(bool is_bottom_up) const;
  /// For each function of that name. Throws std::runtime_error if there is none.
  [[nodiscard]] std::string expanded(const std::string& name) const;
  [[nodiscard]] std::string dot() const;
  [[nodiscard]] std::string folded() const;

private:
  [[nodiscard]] double share(const weight& cost) const;
  [[nodiscard]] bool is_shown(const function_row& row) const;
  [[nodiscard]] std::string heading() const;
  [[nodiscard]] std::string cell(const weight& cost) const;
  [[nodiscard]] std::vector<std::string> cells(const costs& row, std::string what) const;
  [[nodiscard]] std::string parts_of(const function_row& whole) const;
  [[nodiscard]] std::string place_of(const function_row& row) const;

  const profile* samples_;
  style style_;
  path_filter paths_;
  std::vector<function_row> rows_;
};

std::string table_of_counters(const profile& samples);

} // namespace tscope::eventlog

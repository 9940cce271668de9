#pragma once

#include <span>
#include <string>
#include <vector>

namespace tscope::eventlog {

/// Aligned columns for a terminal. Cells may hold any bytes.
class table {
public:
  using row = std::vector<std::string>;

  /// A letter for each column, `l` or `r`. The last stands for any more.
  table(std::string alignment, row heading) : alignment_(std::move(alignment)) {
    add(std::move(heading));
  }

  void add(row cells);
  [[nodiscard]] bool has_rows() const { return rows_.size() > 1; }
  [[nodiscard]] std::span<const row> rows() const { return std::span(rows_).subspan(1); }
  [[nodiscard]] std::string text(std::string_view indent = "") const;

private:
  std::string alignment_;
  std::vector<row> rows_;
};

/// In lines of at most 100 characters where spaces allow, with `indent` before all but the first.
std::string wrapped(std::string_view first, std::string_view text, std::string_view indent);

} // namespace tscope::eventlog

// A column is declared once, and from that written as text, as JSON and on the page.
#pragma once

#include "analysis/run/run_figures.hpp"
#include "text/json_writer.hpp"
#include "text/table.hpp"

#include <functional>
#include <variant>

namespace tscope::eventlog {

/// What a row is about: a site, an engine, threads, waits, the holds of a lock or a rank.
struct table_row {
  const run_figures* run = nullptr;
  const site* place = nullptr;
  const engine_figures* engine = nullptr;
  /// None for the sum of all engines.
  std::optional<std::size_t> engine_number{};
  const thread_figures* threads = nullptr;
  const wait_figures* waits = nullptr;
  const lock_figures* lock = nullptr;
  const hold_figures* holds = nullptr;
  const rank_figures* rank = nullptr;
};

/// A figure, or nothing where it is unknown.
class cell {
public:
  using value_type =
      std::variant<std::monostate, std::uint64_t, double, std::string, const octaves*>;

  cell() = default;
  cell(std::integral auto count) : value_(static_cast<std::uint64_t>(count)) {}
  cell(double figure) : value_(figure) {}
  cell(std::string text) : value_(std::move(text)) {}
  cell(const octaves& histogram) : value_(&histogram) {}
  template <class Value> cell(const std::optional<Value>& figure) {
    if (figure) *this = *figure;
  }

  [[nodiscard]] const value_type& value() const { return value_; }

private:
  value_type value_;
};

enum class unit : std::uint8_t { name, count, time, share, factor };

/// The page has one table for each list of columns. As text, the sites take three.
enum class view : std::uint8_t { page, first_screen, text, text_of_durations, text_of_conjuncts };

struct placement {
  view in;
  /// From the left. Columns with the same position keep the order of their list.
  int position;
  std::string_view heading;
};

struct column {
  /// In JSON, with dots between the keys of nested objects. Without one it is for text alone.
  std::string key;
  unit its_unit;
  std::function<cell(const table_row&)> value;
  std::vector<placement> shown{};
  /// Where the text is to be something else than the value in its unit.
  std::function<std::string(const table_row&)> as_text{};

  [[nodiscard]] std::string text_for(const table_row& row) const;
};

using columns = std::vector<column>;

/// The members of an object.
void write_row(json_writer& json, const columns& all, const table_row& row);

void write_histogram(json_writer& json, const octaves& sizes);

struct placed_column {
  const column* source;
  placement where;
};

/// From the left.
std::vector<placed_column> placed_in(const columns& all, view wanted);

table text_table(const columns& all, view wanted, std::span<const table_row> rows);

/// Nothing where there is nothing to divide by.
template <class Part, class Whole> std::optional<double> known_ratio(Part part, Whole whole) {
  return whole != 0 ? std::optional(ratio(part, whole)) : std::nullopt;
}

} // namespace tscope::eventlog

#include <fmt/format.h>

#include "analysis/summary/column.hpp"

#include "text/units.hpp"

namespace tscope::eventlog {
namespace {

std::string text_of(const cell& figure, unit its_unit) {
  if (const auto* text = std::get_if<std::string>(&figure.value())) return *text;
  const auto* whole = std::get_if<std::uint64_t>(&figure.value());
  const auto* fraction = std::get_if<double>(&figure.value());
  if (whole == nullptr && fraction == nullptr) return "-";
  const double number = whole != nullptr ? static_cast<double>(*whole) : *fraction;
  switch (its_unit) {
  case unit::name: return fmt::format("{:.0f}", number);
  case unit::time: return brief_time(number);
  case unit::share: return percentage(number);
  case unit::factor: return fmt::format("{:.2f}", number);
  default: return whole != nullptr ? with_commas(*whole) : fmt::format("{:.0f}", number);
  }
}

struct cell_writer {
  json_writer* json;

  void operator()(std::monostate /*unknown*/) const { json->value(nullptr); }
  void operator()(const auto& figure) const { json->value(figure); }
  void operator()(const octaves* sizes) const { write_histogram(*json, *sizes); }
};

/// Writes the columns at the front of `rest` whose keys start with `prefix`, and removes them.
void write_members(json_writer& json, std::span<const column>& rest, std::string_view prefix,
                   const table_row& row) {
  while (!rest.empty()) {
    const std::string_view key = rest.front().key;
    if (!key.empty() && !key.starts_with(prefix)) return;
    if (const std::size_t dot = key.find('.', prefix.size()); dot != std::string_view::npos) {
      json.key(key.substr(prefix.size(), dot - prefix.size()));
      json.object([&] { write_members(json, rest, key.substr(0, dot + 1), row); });
      continue;
    }
    if (!key.empty())
      std::visit(cell_writer{&json.key(key.substr(prefix.size()))},
                 rest.front().value(row).value());
    rest = rest.subspan(1);
  }
}

} // namespace

void write_histogram(json_writer& json, const octaves& sizes) {
  json.list([&] {
    for (std::size_t octave = 0; octave < sizes.counts.size(); ++octave)
      if (const std::uint64_t count = sizes.counts[octave]; count != 0)
        json.object([&] { json("below_ns", std::uint64_t{1} << octave)("count", count); });
  });
}

void write_row(json_writer& json, const columns& all, const table_row& row) {
  std::span<const column> rest = all;
  write_members(json, rest, "", row);
}

std::vector<placed_column> placed_in(const columns& all, view wanted) {
  std::vector<placed_column> placed;
  for (const column& each : all)
    for (const placement& where : each.shown)
      if (where.in == wanted) placed.push_back({&each, where});
  std::ranges::stable_sort(placed, {}, [](const auto& each) { return each.where.position; });
  return placed;
}

std::string column::text_for(const table_row& row) const {
  return as_text ? as_text(row) : text_of(value(row), its_unit);
}

table text_table(const columns& all, view wanted, std::span<const table_row> rows) {
  const std::vector<placed_column> placed = placed_in(all, wanted);
  std::string alignment;
  table::row headings;
  for (const auto& [source, where] : placed) {
    alignment += source->its_unit == unit::name ? 'l' : 'r';
    headings.emplace_back(where.heading);
  }
  table text(alignment, headings);
  for (const table_row& row : rows) {
    table::row cells;
    for (const auto& [source, where] : placed) cells.push_back(source->text_for(row));
    text.add(cells);
  }
  return text;
}

} // namespace tscope::eventlog

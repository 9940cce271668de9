#include "query/results.hpp"

#include "text/escape.hpp"
#include "text/json_writer.hpp"
#include "text/table.hpp"

#include <cmath>

namespace tscope::eventlog::query {
namespace {

class result_row {
public:
  explicit result_row(const statement& running) : of_(running.get()) {}

  [[nodiscard]] int size() const { return sqlite3_column_count(of_); }
  [[nodiscard]] std::string heading(int column) const { return sqlite3_column_name(of_, column); }
  [[nodiscard]] int type(int column) const { return sqlite3_column_type(of_, column); }
  [[nodiscard]] bool is_number(int column) const { return type(column) <= SQLITE_FLOAT; }
  /// Empty for NULL.
  [[nodiscard]] std::string text(int column) const {
    const auto* const start = reinterpret_cast<const char*>(sqlite3_column_text(of_, column));
    return {start != nullptr ? start : "",
            static_cast<std::size_t>(sqlite3_column_bytes(of_, column))};
  }

  void write(int column, json_writer& json) const {
    if (type(column) == SQLITE_INTEGER)
      json.value(static_cast<std::int64_t>(sqlite3_column_int64(of_, column)));
    else if (!is_number(column) && type(column) != SQLITE_NULL)
      json.value(text(column));
    else if (is_number(column))
      json.exact_value(sqlite3_column_double(of_, column));
    else
      json.value(nullptr);
  }

private:
  sqlite3_stmt* of_;
};

/// A spreadsheet takes text that starts with one of those signs for a formula.
std::string as_field(std::string_view bytes) {
  std::string text = printable(bytes);
  const std::size_t first = text.find_first_not_of(' ');
  if (first != std::string::npos &&
      std::string_view("=+-@").find(text[first]) != std::string_view::npos)
    text.insert(0, 1, '\'');
  if (text.find_first_of("\",;") == std::string::npos) return text;
  for (std::size_t at = 0; (at = text.find('"', at)) != std::string::npos; at += 2)
    text.insert(at, 1, '"');
  return '"' + text + '"';
}

void write_csv(database& from, const statement& running, text_buffer& out) {
  const result_row row(running);
  const auto write_line = [&](auto field) {
    for (int column = 0; column < row.size(); ++column)
      out << field(column) << (column + 1 < row.size() ? ',' : '\n');
  };
  bool has_row = from.step(running);
  write_line([&](int column) { return as_field(row.heading(column)); });
  for (; has_row; has_row = from.step(running))
    write_line([&](int column) {
      return row.is_number(column) ? row.text(column) : as_field(row.text(column));
    });
}

void write_json(database& from, const statement& running, text_buffer& out) {
  const result_row row(running);
  json_writer json(out);
  json.list([&] {
    while (from.step(running))
      json.object([&] {
        for (int column = 0; column < row.size(); ++column)
          row.write(column, json.key(row.heading(column)));
      });
  });
  out << '\n';
}

/// In pages, since each has to be held to be aligned.
void write_table(database& from, const statement& running, text_buffer& out) {
  constexpr int rows_of_a_page = 10'000;
  const result_row row(running);
  bool has_row = from.step(running);
  do {
    std::string alignment;
    table::row headings;
    for (int column = 0; column < row.size(); ++column) {
      alignment += has_row && row.is_number(column) ? 'r' : 'l';
      headings.push_back(row.heading(column));
    }
    table page(alignment, headings);
    for (int count = 0; has_row && count < rows_of_a_page; ++count, has_row = from.step(running)) {
      table::row cells;
      for (int column = 0; column < row.size(); ++column)
        cells.push_back(row.type(column) != SQLITE_NULL ? row.text(column) : "-");
      page.add(std::move(cells));
    }
    out << page.text();
  } while (has_row);
}

} // namespace

void write_results(database& from, const statement& running, result_format format,
                   text_buffer& out) {
  if (result_row(running).size() == 0)
    from.step(running);
  else if (format == result_format::table)
    write_table(from, running, out);
  else
    format == result_format::csv ? write_csv(from, running, out) : write_json(from, running, out);
}

} // namespace tscope::eventlog::query

// SQLite, with exceptions. Each throws std::runtime_error with SQLite's own message.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <sqlite3.h>

namespace tscope::eventlog::query {

using statement = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

/// It lives in a temporary file, of which a bounded part is in memory.
class database {
public:
  database();

  void execute(const std::string& statements);
  /// Takes the first off the text. Null if only spaces and comments are left.
  statement prepare(std::string_view& text);
  /// False after the last row.
  bool step(const statement& running);

  /// The tables that a query reads, through any views. Nothing if it has several statements.
  std::optional<std::set<std::string>> tables_read_by(std::string_view text);

private:
  void check(int result) const;

  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> handle_{nullptr, &sqlite3_close};
};

/// Stands for NULL in a row of numbers.
inline constexpr std::uint64_t unknown = ~std::uint64_t{0};

/// Adds rows of numbers to a table, many with each statement.
class row_inserter {
public:
  /// The database must outlive it.
  row_inserter(database& into, std::string table) : database_(&into), table_(std::move(table)) {}

  void add(std::initializer_list<std::uint64_t> row) {
    width_ = row.size();
    values_.insert(values_.end(), row);
    if (values_.size() == rows_at_once * width_) flush();
  }
  void flush();

private:
  static constexpr std::size_t rows_at_once = 64;

  database* database_;
  std::string table_;
  std::size_t width_ = 1;
  std::vector<std::uint64_t> values_;
  statement insertion_{nullptr, &sqlite3_finalize};
};

} // namespace tscope::eventlog::query

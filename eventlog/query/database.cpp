#include "query/database.hpp"

#include <stdexcept>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tscope::eventlog::query {

database::database() {
  sqlite3* opened = nullptr;
  const int result = sqlite3_open_v2(
      "", &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(opened);
  check(result);
  // Otherwise a misspelt column in double quotes is taken for a string.
  sqlite3_db_config(opened, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
  execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -32768; "
          "PRAGMA threads = 1");
}

void database::check(int result) const {
  if (result != SQLITE_OK && result != SQLITE_ROW && result != SQLITE_DONE)
    throw std::runtime_error(sqlite3_errmsg(handle_.get()));
}

void database::execute(const std::string& statements) {
  check(sqlite3_exec(handle_.get(), statements.c_str(), nullptr, nullptr, nullptr));
}

statement database::prepare(std::string_view& text) {
  sqlite3_stmt* prepared = nullptr;
  while (prepared == nullptr && !text.empty()) {
    const char* rest = nullptr;
    check(sqlite3_prepare_v2(handle_.get(), text.data(), static_cast<int>(text.size()), &prepared,
                             &rest));
    text = {rest, text.end()};
  }
  return {prepared, &sqlite3_finalize};
}

bool database::step(const statement& running) {
  const int result = sqlite3_step(running.get());
  check(result);
  return result == SQLITE_ROW;
}

std::optional<std::set<std::string>> database::tables_read_by(std::string_view text) {
  std::set<std::string> tables;
  const auto note = [](void* into, int action, const char* table, const char*, const char*,
                       const char*) {
    if (action == SQLITE_READ && table != nullptr)
      static_cast<std::set<std::string>*>(into)->insert(table);
    return SQLITE_OK;
  };
  // A bad query throws, and so must do that before the set is in SQLite's hands.
  std::string_view rest = text;
  prepare(rest);
  sqlite3_set_authorizer(handle_.get(), note, &tables);
  prepare(text);
  sqlite3_set_authorizer(handle_.get(), nullptr, nullptr);
  return rest.find_first_not_of(" \t\r\n;") == std::string_view::npos ? std::optional(tables)
                                                                      : std::nullopt;
}

void row_inserter::flush() {
  const int count = static_cast<int>(values_.size());
  if (count == 0) return;
  if (sqlite3_bind_parameter_count(insertion_.get()) != count) {
    const std::string row = fmt::format("({})", fmt::join(std::string(width_, '?'), ","));
    const std::string whole =
        fmt::format("INSERT INTO {} VALUES {}", table_,
                    fmt::join(std::vector(values_.size() / width_, row), ","));
    std::string_view text = whole;
    insertion_ = database_->prepare(text);
  }
  for (int index = 1; const std::uint64_t each : values_)
    each != unknown ? sqlite3_bind_int64(insertion_.get(), index++, static_cast<std::int64_t>(each))
                    : sqlite3_bind_null(insertion_.get(), index++);
  database_->step(insertion_);
  sqlite3_reset(insertion_.get());
  values_.clear();
}

} // namespace tscope::eventlog::query

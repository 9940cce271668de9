// The rows that a query gives, as text.
#pragma once

#include "query/database.hpp"
#include "text/text_buffer.hpp"

namespace tscope::eventlog::query {

enum class result_format : std::uint8_t { table, csv, json };

/// A statement that gives no columns writes nothing.
void write_results(database& from, const statement& running, result_format format,
                   text_buffer& out);

} // namespace tscope::eventlog::query

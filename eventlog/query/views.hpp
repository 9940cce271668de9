// The tables that a user sees. Each is a view of one that has only numbers, which is quick to fill.
#pragma once

#include "query/database.hpp"

namespace tscope::eventlog::query {

void create_views(database& into);

/// Each with what it holds, and its columns.
std::string list_of_views();

/// Makes real tables of them in a new database.
void copy_views(database& from, const std::string& path);

} // namespace tscope::eventlog::query

// Options that several commands take.
#pragma once

#include "common/command.hpp"
#include "common/window_request.hpp"
#include "model/event_filter.hpp"
#include "text/units.hpp"

#include <set>

namespace tscope::tools {

using eventlog::describe_time;

/// -o, for a command that otherwise prints.
void add_output_option(command& line, std::string& path);

/// One of `units`, which have spaces between them, may follow the number.
std::optional<double> parse_decimal(std::string_view text, std::string_view units);

/// --from, --to, --from-marker and --to-marker.
void add_window_options(command& line, window_request& window);

/// The first and last of each, from such as 0,2-5 or "0 2-5". Throws std::invalid_argument.
std::vector<std::pair<std::uint64_t, std::uint64_t>> parse_ranges(const std::string& list);

/// Adds those of such a list. Throws std::invalid_argument.
void add_core_counts(std::set<unsigned>& counts, const std::string& list, unsigned most_cores);

/// An option that takes such a list.
void add_numbers_option(command& line, const std::string& name, const std::string& help,
                        eventlog::number_set& numbers);

} // namespace tscope::tools

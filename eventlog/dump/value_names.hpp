// Names for the numbers in fields.
#pragma once

#include "reader/header.hpp"
#include "text/text_buffer.hpp"

namespace tscope::eventlog {

/// Empty if there are too few names.
std::string_view pick(std::initializer_list<std::string_view> names, std::uint64_t index);

std::string_view set_kind_name(std::uint64_t kind);
std::string_view evidence_name(std::uint64_t source);
std::string_view use_name(std::uint64_t use);

/// Writes the ids of a `cost_centres` field.
void write_cost_centres(text_buffer& out, std::string_view ids, std::string_view separator);

/// Writes a `text_list` field in brackets, with `write_piece` for each of its pieces.
void write_list(text_buffer& out, std::string_view list,
                void (*write_piece)(text_buffer&, std::string_view));

} // namespace tscope::eventlog

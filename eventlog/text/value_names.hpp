// Names for the numbers in fields.
#pragma once

#include "header.hpp"

namespace tscope::eventlog {

/// Why a context stopped, by its status and, in tscope's logs, its detail. Empty if unknown.
std::string_view stop_reason_name(const header& declared, const event& stop);

std::string_view set_kind_name(std::uint64_t kind);

/// The pieces of a `text_list` field.
std::vector<std::string_view> split_list(std::string_view list);

} // namespace tscope::eventlog

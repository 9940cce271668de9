// Guesses at what happened to bytes that do not read as a log.
#pragma once

#include <string>
#include <string_view>

namespace tscope::eventlog {

/// A sentence about a file that starts so.
std::string what_it_is_instead(std::string_view start);

/// A clause to add to a message, if these bytes seem to have been converted as text. Otherwise
/// empty.
std::string conversion_suffered_by(std::string_view bytes);

} // namespace tscope::eventlog

// Places in the source, as people are shown them.
#pragma once

#include "text/file_name.hpp"

#include <cstdint>
#include <string>

namespace tscope::eventlog {

/// "sort.cpp:42", or nothing for line 0.
inline std::string location_of(std::string_view path, std::uint32_t line) {
  return line != 0 ? std::string(file_name_of(path)) + ":" + std::to_string(line) : "";
}

} // namespace tscope::eventlog

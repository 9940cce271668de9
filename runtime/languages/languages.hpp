// All the languages together.
#pragma once

#include "languages/language.hpp"

namespace tscope::languages {

/// Null for C, C++ and all that needs no knowledge. Only for the thread that finds names.
const language* language_of(symbols::module& code);

frame described(source_frame source, symbols::module& code);

/// Innermost first. Empty if the address is in no known function.
std::vector<frame> frames_at(symbols::module& code, std::uint64_t address);

/// For a name from a perf map.
frame generated_frame(std::string_view name);

/// Null unless a wait that this function leads to has a meaning of its own.
const wait_rule* rule_for_wait_in(std::string_view function);

/// Null unless the file is an interpreter's whose frames can be read. The process has mapped that
/// offset in it at that address.
std::unique_ptr<script_reader> reader_for(pid_t process, int file, std::uint64_t offset,
                                          std::uint64_t address);

} // namespace tscope::languages

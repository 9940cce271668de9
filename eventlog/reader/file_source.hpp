#pragma once

#include "reader/byte_source.hpp"

#include <memory>
#include <string>

namespace tscope::eventlog {

/// A file, a FIFO, or for "-" standard input. Throws `read_error`.
std::unique_ptr<byte_source> open_file(const std::string& path);

/// The same bytes in a source that can seek: if need be, a temporary file that has no name.
std::unique_ptr<byte_source> make_seekable(std::unique_ptr<byte_source> source);

} // namespace tscope::eventlog

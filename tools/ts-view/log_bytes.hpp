#pragma once

#include "reader/byte_source.hpp"

#include <memory>

namespace tscope::tools {

struct log_bytes {
  /// Any thread may read it.
  std::unique_ptr<eventlog::byte_source> source;
  /// If not, it is packed or a stream, and the source reads a temporary copy.
  bool is_plain_file;
};

/// The log as it is now, even if its tracer goes on to rewrite its end. Throws `read_error`.
log_bytes open_as_it_is(const std::string& path);

} // namespace tscope::tools

// Logs whose program still runs.
#pragma once

#include "reader/byte_source.hpp"

#include <memory>

namespace tscope::tools {

/// The tracer holds a lock on its file for as long as it lives.
bool is_being_written(const std::string& path);

/// The file as it is now, even if its tracer goes on to rewrite its end.
std::unique_ptr<eventlog::byte_source> frozen(std::unique_ptr<eventlog::byte_source> file);

} // namespace tscope::tools

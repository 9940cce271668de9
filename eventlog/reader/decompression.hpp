#pragma once

#include "reader/byte_source.hpp"

#include <memory>

namespace tscope::eventlog {

/// What `source` holds, unpacked if it starts as gzip or zstd does.
std::unique_ptr<byte_source> decompressed(std::unique_ptr<byte_source> source);

} // namespace tscope::eventlog

// Reading a log while it is written.
#pragma once

#include "common/log_input.hpp"

namespace tscope::tools {

/// A file that has just been created may not have its header yet.
void wait_for_header(log_input& log);

/// Calls `use` for each event in file order, until the log ends or its tracer has gone.
void follow(log_input& log, const std::string& path,
            const std::function<void(const eventlog::event&)>& use);

} // namespace tscope::tools

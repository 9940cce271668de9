#pragma once

#include "ts-record/recorder.hpp"

namespace tscope::tools {

/// Says where the log is, what lives on, and what to run next. `log` is nothing if the recorder
/// died.
void tell_of_log(const std::string& path, const std::optional<closed_log>& log, bool is_ring,
                 bool has_duration);

} // namespace tscope::tools

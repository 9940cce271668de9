#include "adapters/common/log_gap.hpp"

#include "adapters/common/process.hpp"
#include "format/schema.hpp"
#include "support/warn.hpp"

#include <tscope/trace.h>

#include <cerrno>

namespace tscope::adapters {

void log_gap::report_first() {
  if (!is_tracing() || is_reported_.exchange(true)) return;
  warn("the log of ", program_invocation_short_name, " lacks ", what_);
  fixed_text<300> marker;
  TSCOPE_MARKER((marker << eventlog::gap_marker << what_).c_str());
}

} // namespace tscope::adapters

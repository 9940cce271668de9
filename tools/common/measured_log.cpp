#include "measured_log.hpp"

namespace tscope::tools {

void measured_log::conclude() {
  try {
    summary_ = meter_.finish();
  } catch (const std::invalid_argument& error) {
    throw usage_error(error.what());
  }
  summary_.findings = eventlog::find_bottlenecks(summary_);
}

} // namespace tscope::tools

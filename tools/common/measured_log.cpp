#include "measured_log.hpp"

namespace tscope::tools {

measured_log::measured_log(const std::string& path, eventlog::time_window window,
                           const std::vector<eventlog::supposition>& supposed)
    : input_(path, log_input::access::repeated), meter_(window, supposed),
      events_(&input_.sort([this](const eventlog::event& each) { meter_.preview(each); })) {
  meter_.start(input_.declared(), input_.facts());
}

void measured_log::conclude() {
  try {
    summary_ = meter_.finish();
  } catch (const std::invalid_argument& error) {
    throw usage_error(error.what());
  }
  summary_.findings = eventlog::find_bottlenecks(summary_);
}

} // namespace tscope::tools

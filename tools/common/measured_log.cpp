#include "measured_log.hpp"

namespace tscope::tools {

void measured_log::conclude() {
  try {
    summary_ = meter_.finish();
  } catch (const std::invalid_argument& error) {
    throw usage_error(error.what());
  }
}

} // namespace tscope::tools

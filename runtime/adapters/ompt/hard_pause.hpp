#pragma once

#include <omp-tools.h>

namespace tscope::adapters::ompt {

/// Has our callbacks set again after each hard pause of `libomp`.
void outlast_hard_pauses(ompt_set_callback_t set_callback);

} // namespace tscope::adapters::ompt

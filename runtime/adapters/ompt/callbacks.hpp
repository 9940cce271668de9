#pragma once

#include <omp-tools.h>

namespace tscope::adapters::ompt {

void set_callbacks(ompt_set_callback_t set_callback);

} // namespace tscope::adapters::ompt

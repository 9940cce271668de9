// Locks and critical sections. OMPT does not say whether a thread has to wait for one, so the
// threads that hold or want each are counted here.
#pragma once

#include <omp-tools.h>

namespace tscope::adapters::ompt {

void on_mutex_wanted(ompt_mutex_t kind, unsigned hint, unsigned implementation, ompt_wait_id_t id,
                     const void* code);
void on_mutex_acquired(ompt_mutex_t kind, ompt_wait_id_t id, const void* code);
void on_mutex_released(ompt_mutex_t kind, ompt_wait_id_t id, const void* code);
void on_nested_lock(ompt_scope_endpoint_t endpoint, ompt_wait_id_t id, const void* code);

} // namespace tscope::adapters::ompt

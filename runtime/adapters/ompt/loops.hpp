#pragma once

#include <cstdint>

#include <omp-tools.h>

namespace tscope::adapters::ompt {

void on_work(ompt_work_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t* parallel,
             ompt_data_t* task, std::uint64_t count, const void* code);
void on_masked(ompt_scope_endpoint_t endpoint, ompt_data_t* parallel, ompt_data_t* task,
               const void* code);

} // namespace tscope::adapters::ompt

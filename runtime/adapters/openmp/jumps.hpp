// Which runtime a call is for when it ends a function.
//
// Such a call may be a jump, whose return address is in another library, with another runtime. So
// where a library imports one of these calls, we bind that import to an entry which knows the
// library. A program that came with a runtime needs none of this.
#pragma once

#include "adapters/openmp/openmp_runtime.hpp"

namespace tscope::adapters {

/// Binds the imports of the libraries that are new.
void bind_jumps();

/// At load. That holds a lock of the loader's for long, which a forked child would never get.
void keep_forks_from_binding();

openmp_runtime& find_runtime_of_jump(const void* caller);

/// As `runtime_of`, for a function that `may_be_jump` names. Once for each call.
inline openmp_runtime& runtime_of_jump(const void* caller) {
  openmp_runtime* global = global_runtime.load(std::memory_order_acquire);
  return global != nullptr ? *global : find_runtime_of_jump(caller);
}

} // namespace tscope::adapters

// The runtime that has started our tool.
#pragma once

#include "adapters/common/call_sites.hpp"
#include "adapters/openmp/openmp_runtime.hpp"
#include "adapters/openmp/passed_call.hpp"

namespace tscope::adapters::ompt {

/// Null until it has. Set before any callback.
inline constinit openmp_runtime* libomp = nullptr;
inline constinit loaded_object adapters_library;

/// The site of a call whose return address libomp reports, or 0 if libomp made the call itself.
inline tscope_site site_in_program(const void* code) {
  if (adapters_library.has(code)) code = latest_passed_call.caller;
  return libomp->library.has(code) ? 0 : site_of_call(code);
}

} // namespace tscope::adapters::ompt

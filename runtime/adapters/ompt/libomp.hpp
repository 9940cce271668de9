// The runtime that has started our tool.
#pragma once

#include "adapters/common/call_sites.hpp"
#include "adapters/openmp/openmp_runtime.hpp"
#include "adapters/openmp/passed_call.hpp"

namespace tscope::adapters::ompt {

/// Null until it has. Set before any callback.
inline constinit openmp_runtime* libomp = nullptr;
inline constinit loaded_object adapters_library;

/// For a return address that libomp reports.
inline const void* call_in_program(const void* code) {
  return adapters_library.has(code) ? latest_passed_call.caller : code;
}

/// The site of such a call, or 0 if libomp made the call itself.
inline tscope_site site_in_program(const void* code) {
  code = call_in_program(code);
  return libomp->library.has(code) ? 0 : site_of_call(code);
}

} // namespace tscope::adapters::ompt

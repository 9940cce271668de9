#include "adapters/openmp/unseen_openmp.hpp"

#include "adapters/common/log_gap.hpp"
#include "adapters/common/process.hpp"
#include "adapters/openmp/openmp_runtime.hpp"
#include "support/environment.hpp"
#include "text/file_name.hpp"

#include <strings.h>

namespace tscope::adapters {
namespace {

#define UNSEEN "OpenMP's regions, tasks and waits, so a thread that spins counts as working: "

constinit log_gap disabled_gap(UNSEEN "OMP_TOOL keeps libomp from starting tscope's tool");
constinit log_gap other_tool_gap(UNSEEN "libomp takes one OMPT tool, and another was asked for");
constinit log_gap no_tool_gap(UNSEEN "libomp did not start tscope's OMPT tool");
constinit log_gap unbuilt_gap(UNSEEN "tscope was built without omp-tools.h, which libomp needs");
constinit log_gap bypass_gap(UNSEEN "some calls reach libgomp directly, as from a library that was "
                                    "linked without -fopenmp");

#undef UNSEEN

constinit log_gap untraced_region_gap("the OpenMP regions of a thread that was not traced, as one "
                                      "with asynchronous cancellation is not");
constinit std::atomic<bool> has_untraced_region{false};

#ifdef TSCOPE_HAS_OMPT
constexpr bool has_ompt = true;
#else
constexpr bool has_ompt = false;
#endif

/// Null unless it is sure that libomp will not start our tool.
log_gap* obstacle_to_tool() {
  if (!has_ompt) return &unbuilt_gap;
  const std::string_view setting = variable("OMP_TOOL");
  if (!setting.empty() && strcasecmp(setting.data(), "enabled") != 0) return &disabled_gap;
  const auto first =
      find_object([](const elf_object& each) { return each.find("ompt_start_tool") != nullptr; });
  const bool is_ours_first = first && first->has(&disabled_gap);
  return is_ours_first && variable("OMP_TOOL_LIBRARIES").empty() ? nullptr : &other_tool_gap;
}

bool starts_regions_directly(const elf_object& object) {
  const auto is_direct_start = [](const imported_symbol& each) {
    if (!each.name.starts_with("GOMP_parallel")) return false;
    const openmp_runtime* runtime = runtime_containing(each.bound_to);
    return runtime != nullptr && runtime->is_libgomp;
  };
  // libgomp has such a reference to itself.
  return object.find("GOMP_parallel_end") == nullptr && object.find_import(is_direct_start);
}

} // namespace

void note_untraced_region() {
  if (is_tracing()) has_untraced_region.store(true, std::memory_order_relaxed);
}

void check_openmp_at_exit() {
  if (has_untraced_region) untraced_region_gap.report();
  // Such a region shows by its threads only if it is the one to create them.
  if (has_seen_libgomp() && !bypass_gap.is_reported() && find_object(starts_regions_directly))
    bypass_gap.report();
}

void check_openmp_at_start() {
  const openmp_runtime* runtime = global_runtime;
  if (runtime == nullptr || runtime->is_libgomp || runtime->has_our_tool) return;
  if (log_gap* obstacle = obstacle_to_tool()) obstacle->report();
}

bool is_thread_of_traced_libomp(const void* body) {
  // The name spares most threads a walk through all the loaded objects.
  if (file_name_of(object_at(body).path).find("omp") == std::string_view::npos) return false;
  const openmp_runtime* runtime = runtime_containing(body);
  if (runtime == nullptr) return false;
  if (runtime->has_our_tool) return true;
  if (runtime->is_libgomp)
    bypass_gap.report();
  else if (log_gap* obstacle = obstacle_to_tool())
    obstacle->report();
  else if (!other_tool_gap.is_reported())
    no_tool_gap.report();
  return false;
}

void report_other_tool() {
  other_tool_gap.report();
}

} // namespace tscope::adapters

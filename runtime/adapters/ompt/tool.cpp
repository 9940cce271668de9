// The start of the OMPT tool. A runtime takes only one, so ours gives way to any that the user has.
#include "adapters/common/process.hpp"
#include "adapters/ompt/callbacks.hpp"
#include "adapters/ompt/hard_pause.hpp"
#include "adapters/ompt/libomp.hpp"
#include "adapters/openmp/unseen_openmp.hpp"
#include "support/environment.hpp"

namespace tscope::adapters::ompt {
namespace {

int initialize(ompt_function_lookup_t look_up, int /*device*/, ompt_data_t* /*tool*/) {
  const auto set_callback = reinterpret_cast<ompt_set_callback_t>(look_up("ompt_set_callback"));
  openmp_runtime* runtime = runtime_containing(reinterpret_cast<const void*>(look_up));
  if (set_callback == nullptr || runtime == nullptr) return 0;
  libomp = runtime;
  adapters_library = object_at(reinterpret_cast<const void*>(&initialize));
  set_callbacks(set_callback);
  outlast_hard_pauses(set_callback);
  runtime->has_our_tool = true;
  return 1;
}

} // namespace
} // namespace tscope::adapters::ompt

extern "C" [[gnu::visibility("default")]] ompt_start_tool_result_t*
ompt_start_tool(unsigned version, const char* runtime);

ompt_start_tool_result_t* ompt_start_tool(unsigned version, const char* runtime) {
  using namespace tscope::adapters;
  // The one that ours hides may be libomp's own, which asks the next in turn.
  const void* hidden = next_definition("ompt_start_tool");
  ompt_start_tool_result_t* other = hidden != nullptr
                                        ? reinterpret_cast<decltype(&ompt_start_tool)>(
                                              const_cast<void*>(hidden))(version, runtime)
                                        : nullptr;
  if (!start_tracing()) return other;
  if (other != nullptr || !tscope::variable("OMP_TOOL_LIBRARIES").empty()) {
    report_other_tool();
    return other;
  }
  static constinit ompt_start_tool_result_t tool{
      ompt::initialize, [](ompt_data_t* /*tool*/) {}, {}};
  return &tool;
}

#pragma once

namespace tscope::adapters {

/// What libomp's callbacks cannot know of the latest call that this thread passed on to it.
struct passed_call {
  /// libomp sees our return address instead.
  const void* caller = nullptr;
  /// The function that GCC made of a region or a task. It has the pragma's line, while the call has
  /// that of whatever code comes before it.
  const void* outlined = nullptr;
};

[[gnu::tls_model("initial-exec")]] inline constinit thread_local passed_call latest_passed_call;

} // namespace tscope::adapters

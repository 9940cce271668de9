// What libgomp's arguments say of a loop.
#pragma once

#include "adapters/gomp/calls.hpp"
#include "adapters/openmp/loops.hpp"

namespace tscope::adapters::gomp {

/// As in the name of the function, which also says what follows the loop's bounds.
enum class schedule : std::uint8_t {
  fixed,
  dynamic,
  guided,
  /// No chunk size follows.
  runtime,
  /// One of these, and then the chunk size.
  given,
  /// The iterations run in order, so their chunks tell nothing.
  ordered,
};

/// `bounds` has the start, the end, the step and the two arguments after those.
loop_shape shape_of(const openmp_runtime& runtime, schedule by, const word* bounds, bool is_empty);

inline loop_shape shape_of_signed(const openmp_runtime& runtime, schedule by, const word* bounds) {
  const auto at = [bounds](int index) { return static_cast<long>(bounds[index]); };
  return shape_of(runtime, by, bounds, at(2) > 0 ? at(0) >= at(1) : at(0) <= at(1));
}

/// The count is an unsigned int.
inline loop_shape shape_of_sections(word count) {
  return {work_share_kind::dynamic_loop, static_cast<unsigned>(count), 1};
}

} // namespace tscope::adapters::gomp

// How to get from a function to its caller on x86-64, by its object's .eh_frame. The unwinders of
// libgcc and libdw cannot serve here: they would come into the host, allocate and take locks.
#pragma once

#include <cstdint>
#include <optional>

namespace tscope::adapters {

struct frame_rule {
  /// The caller's stack pointer is this far above the stack pointer, or else the frame pointer.
  std::uint32_t size = 0;
  bool is_from_frame_pointer = false;
  /// The caller's frame pointer is saved this far below that, or not at all.
  std::uint32_t saved_frame_pointer = 0;
};

/// Nothing at the end of the stack, and for a rule of any other form.
std::optional<frame_rule> rule_at(const char* inside_call);

} // namespace tscope::adapters

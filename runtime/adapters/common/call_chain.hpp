// The innermost calls on the thread's stack, so that a site can be the user's and not a wrapper's.
#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace tscope::adapters {

struct call_chain {
  /// Return addresses, innermost first.
  std::array<const void*, 12> calls{};
  std::size_t size = 0;

  [[nodiscard]] std::span<const void* const> all() const { return {calls.data(), size}; }
};

/// It starts with `caller`, and may have no more. It reads only the thread's own stack.
call_chain chain_from(const void* caller,
                      std::size_t most = std::tuple_size_v<decltype(call_chain::calls)>);

/// For each thread. `top` is above all the program's frames, and nothing but this stack is between
/// the two.
void note_stack(std::uintptr_t bottom, const void* top);

bool is_in_callers_frames(const void* start, std::size_t size);

void forget_frame_rules();

} // namespace tscope::adapters

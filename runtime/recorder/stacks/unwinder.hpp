// From a sample's registers and stack to its callers, by the unwind tables. libdwfl's own
// unwinder falls back on frame pointers anywhere, which in optimised code invents stacks. Ours
// follows them only through generated code, and that of runtimes which are known to keep them.
#pragma once

#include "recorder/stacks/address_space.hpp"
#include "recorder/stacks/jit_map.hpp"
#include "sampler/sample_ring.hpp"

namespace tscope::recorder {

struct frame_values {
  std::array<std::optional<std::uint64_t>, sampler::register_count> registers;
  /// The canonical frame address.
  std::optional<std::uint64_t> base{};
};

struct unwound_stack {
  static constexpr std::size_t most_with_values = 6;

  /// Innermost first. A caller's place is inside its call, which may be its last instruction.
  std::vector<code_place> places;
  /// These two are for the innermost few: their values, and the addresses that they return to.
  std::vector<frame_values> values{};
  std::vector<std::uint64_t> callers{};
  /// The copy of the stack ran out.
  bool is_truncated = false;
};

enum class known_registers : std::uint8_t { all, stack_pointer };

unwound_stack unwind(const sampler::sample& taken, const address_space& code, jit_map& generated,
                     known_registers known = known_registers::all);

} // namespace tscope::recorder

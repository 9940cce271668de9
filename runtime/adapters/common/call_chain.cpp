#include "adapters/common/call_chain.hpp"

#include "adapters/common/address_cache.hpp"
#include "adapters/common/frame_rules.hpp"

namespace tscope::adapters {
namespace {

[[gnu::tls_model("initial-exec")]] constinit thread_local std::uintptr_t stack_top = 0;
[[gnu::tls_model("initial-exec")]] constinit thread_local std::uintptr_t stack_bottom = 0;

/// In words: the size, then 4 bits for the saved frame pointer, then 1 for the base. 0 is no rule.
constinit address_cache known_rules;

struct stack_frame {
  std::uintptr_t return_address;
  std::uintptr_t stack_pointer;
  std::uintptr_t frame_pointer;
};

std::uintptr_t word_at(std::uintptr_t address) {
  return *reinterpret_cast<const std::uintptr_t*>(address); // NOLINT(performance-no-int-to-ptr)
}

#ifdef __x86_64__

[[gnu::noinline]] std::uint32_t learn_rule(const char* return_address) {
  const std::optional<frame_rule> rule = rule_at(return_address - 1);
  std::uint32_t packed = 0;
  if (rule && rule->size < 1U << 19U && rule->saved_frame_pointer < 128)
    packed = rule->size / 8 << 5U | rule->saved_frame_pointer / 8 << 1U |
             (rule->is_from_frame_pointer ? 1U : 0U);
  known_rules.remember(return_address, packed);
  return packed;
}

bool step_out(stack_frame& frame) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto* const address = reinterpret_cast<const char*>(frame.return_address);
  const std::optional<std::uint32_t> known = known_rules.find(address);
  const std::uint64_t rule = known ? *known : learn_rule(address);
  const std::uintptr_t outer =
      ((rule & 1U) != 0 ? frame.frame_pointer : frame.stack_pointer) + 8 * (rule >> 5U);
  const std::uintptr_t saved = 8 * (rule >> 1U & 15U);
  if (outer < frame.stack_pointer + std::max<std::uintptr_t>(saved, 8) || outer > stack_top ||
      outer % 8 != 0)
    return false;
  frame = {word_at(outer - 8), outer, saved != 0 ? word_at(outer - saved) : frame.frame_pointer};
  return true;
}

#else

/// AArch64's frames are linked. The top bits of an address may be a signature.
bool step_out(stack_frame& frame) {
  const std::uintptr_t record = frame.frame_pointer;
  if (record < frame.stack_pointer || record > stack_top - 16 || record % 8 != 0) return false;
  frame = {word_at(record + 8) << 16U >> 16U, record + 16, word_at(record)};
  return true;
}

#endif

} // namespace

[[gnu::noinline]] call_chain chain_from(const void* caller, std::size_t most) {
  constexpr int most_frames_of_ours = 10;
  call_chain chain{{caller}, 1};
  stack_frame frame{reinterpret_cast<std::uintptr_t>(__builtin_return_address(0)),
                    reinterpret_cast<std::uintptr_t>(__builtin_dwarf_cfa()),
                    word_at(reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)))};
  // Where a fiber's stack ends is unknown.
  if (frame.stack_pointer < stack_bottom || frame.stack_pointer >= stack_top) return chain;
  for (int steps = 0; frame.return_address != reinterpret_cast<std::uintptr_t>(caller); ++steps)
    if (steps == most_frames_of_ours || !step_out(frame)) return chain;
  while (chain.size < most && step_out(frame))
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    chain.calls[chain.size++] = reinterpret_cast<const void*>(frame.return_address);
  return chain;
}

void note_stack(std::uintptr_t bottom, const void* top) {
  stack_bottom = bottom;
  stack_top = reinterpret_cast<std::uintptr_t>(top);
}

bool is_in_callers_frames(const void* start, std::size_t size) {
  const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  const auto first = reinterpret_cast<std::uintptr_t>(start);
  return here >= stack_bottom && first >= here && first < stack_top && size <= stack_top - first;
}

void forget_frame_rules() {
  known_rules.clear();
}

} // namespace tscope::adapters

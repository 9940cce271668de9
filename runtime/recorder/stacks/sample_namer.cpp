#include "recorder/stacks/sample_namer.hpp"

namespace tscope::recorder {

constexpr std::string_view compiled_module = "[JIT]";

const sampler::sample& sample_namer::unpacked(const thread_snapshot& taken) {
  unpacked_->instruction = taken.instruction;
  unpacked_->registers = taken.registers;
  unpacked_->stack_size =
      static_cast<std::uint32_t>(std::min(taken.stack.size(), unpacked_->stack.size()));
  std::copy_n(taken.stack.begin(), unpacked_->stack_size, unpacked_->stack.begin());
  return *unpacked_;
}

void sample_namer::name(const thread_snapshot& taken, const address_space& code,
                        sampled_process& process, sampled_stack& into, std::string& events) {
  const unwound_stack stack = unwind(unpacked(taken), code);
  into.centres = stack.places.front().module == nullptr && !taken.is_in_tracer
                     ? std::vector{centre_for_unmapped(taken.instruction, process.compiled, events)}
                     : names_.name(stack, taken.is_in_tracer, events);
  if (!names_.is_ours(into.centres)) into.doing = process.uses.find(taken, stack, code, places_);
}

std::uint32_t sample_namer::centre_for_unmapped(std::uint64_t address, compiled_code& compiled,
                                                std::string& events) {
  constexpr std::size_t most_unnamed = 50'000;
  compiled.names.read_more();
  if (const std::string_view name = compiled.names.name_at(address); !name.empty())
    return names_.centre_for(name, compiled_module, "", events);
  if (const auto known = compiled.unnamed.find(address); known != compiled.unnamed.end())
    return known->second;
  if (compiled.unnamed.size() == most_unnamed) return names_.centre_for("<unknown>", events);
  return compiled.unnamed[address] = names_.reserve_centre();
}

void sample_namer::name_the_rest(compiled_code& compiled, std::string& events) {
  if (!compiled.unnamed.empty()) compiled.names.read_more();
  for (const auto& [address, centre] : std::exchange(compiled.unnamed, {})) {
    const std::string_view name = compiled.names.name_at(address);
    stack_namer::define(centre, name.empty() ? "<unknown>" : name,
                        name.empty() ? "" : compiled_module, "", events);
  }
}

} // namespace tscope::recorder

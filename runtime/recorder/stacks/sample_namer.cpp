#include "recorder/stacks/sample_namer.hpp"

namespace tscope::recorder {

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
  if (taken.is_in_tracer) {
    into.centres = names_.name_tracer(events);
    return;
  }
  // New code may have the address of old.
  if (code.find(taken.instruction).module == nullptr) process.compiled.names.read_more();
  const unwound_stack stack = unwind(unpacked(taken), code, process.compiled.names);
  into.centres = names_.name(stack, taken.script, process.compiled, events);
  if (!names_.is_ours(into.centres)) into.doing = process.uses.find(taken, stack, code, places_);
}

void sample_namer::name_the_rest(sampled_process& process, std::string& events) {
  names_.name_the_rest(process.compiled, events);
  if (!process.unnamed_sites.empty()) process.compiled.names.read_more();
  for (const auto& each : std::exchange(process.unnamed_sites, {})) events += each();
}

} // namespace tscope::recorder

#include "recorder/sample_log.hpp"

#include "format/append.hpp"

namespace tscope::recorder {

constexpr std::string_view compiled_module = "[JIT]";

named_sample sample_log::name(const sampler::sample& taken, sampled_process& process) {
  const unwound_stack stack = unwind(taken, process.code);
  events_ += process.code.take_gaps();
  const bool is_unmapped = stack.places.front().module == nullptr && !taken.is_in_tracer;
  return {taken.time, taken.weight, taken.held_lock, taken.is_in_kernel,
          is_unmapped ? std::vector{centre_for_unmapped(taken.instruction, process)}
                      : names_.name(stack, taken.is_in_tracer, events_)};
}

std::uint32_t sample_log::centre_for_unmapped(std::uint64_t address, sampled_process& process) {
  constexpr std::size_t most_unnamed = 50'000;
  process.compiled.read_more();
  if (const std::string_view name = process.compiled.name_at(address); !name.empty())
    return names_.centre_for(name, compiled_module, "", events_);
  if (const auto known = process.unnamed.find(address); known != process.unnamed.end())
    return known->second;
  if (process.unnamed.size() == most_unnamed) return names_.centre_for("<unknown>", events_);
  return process.unnamed[address] = names_.reserve_centre();
}

void sample_log::name_the_rest(sampled_process& process) {
  if (!process.unnamed.empty()) process.compiled.read_more();
  for (const auto& [address, centre] : std::exchange(process.unnamed, {})) {
    const std::string_view name = process.compiled.name_at(address);
    stack_namer::define(centre, name.empty() ? "<unknown>" : name,
                        name.empty() ? "" : compiled_module, "", events_);
  }
}

void sample_log::add(std::uint16_t engine, const named_sample& sample) {
  if (sample.weight == 0) return;
  last_time_ = std::max(last_time_, sample.time);
  if (sample.is_in_kernel) eventlog::append<"kernel_sample">(events_, sample.time, engine);
  if (sample.held_lock != 0)
    eventlog::append<"lock_sample">(events_, sample.time, engine, sample.held_lock);
  std::string ids(1 + 4 * sample.stack.size(), static_cast<char>(sample.stack.size()));
  for (std::size_t depth = 0; depth < sample.stack.size(); ++depth)
    eventlog::store<4>(&ids[1 + 4 * depth], sample.stack[depth]);
  // GHC's event has no weight, so it is repeated.
  for (std::uint64_t count = 0; count < sample.weight; ++count)
    eventlog::append<"time_sample">(events_, sample.time, engine, ++ticks_, ids);
}

void sample_log::add_lost(std::uint16_t engine, std::uint64_t weight) {
  if (weight != 0)
    add(engine,
        {.time = last_time_, .weight = weight, .stack = {names_.centre_for("<lost>", events_)}});
}

} // namespace tscope::recorder

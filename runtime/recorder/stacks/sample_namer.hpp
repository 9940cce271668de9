// Unwinds samples, and makes cost centres of their frames.
#pragma once

#include "recorder/stacks/jit_map.hpp"
#include "recorder/stacks/stack_namer.hpp"
#include "recorder/stacks/use_finder.hpp"

namespace tscope::recorder {

/// The code that a process has compiled for itself.
struct compiled_code {
  explicit compiled_code(pid_t process) : names(process) {}

  jit_map names;
  /// The centres of addresses that have no name yet. The JVM gives its names only as it ends.
  std::map<std::uint64_t, std::uint32_t> unnamed;
};

/// What its samples have shown of a process.
struct sampled_process {
  explicit sampled_process(pid_t id) : compiled(id) {}

  compiled_code compiled;
  use_finder uses;
};

/// Each call appends to `events` the definitions that are new.
class sample_namer {
public:
  void name(const thread_snapshot& taken, const address_space& code, sampled_process& process,
            sampled_stack& into, std::string& events);
  std::vector<code_place> unwind_sleeper(const thread_snapshot& asleep, const address_space& code) {
    return unwind(unpacked(asleep), code, known_registers::stack_pointer).places;
  }
  std::vector<std::uint32_t> name_lost(std::string& events) {
    return {names_.centre_for("<lost>", events)};
  }
  /// Once no more of its samples will come.
  static void name_the_rest(compiled_code& compiled, std::string& events);

private:
  const sampler::sample& unpacked(const thread_snapshot& taken);
  std::uint32_t centre_for_unmapped(std::uint64_t address, compiled_code& compiled,
                                    std::string& events);

  stack_namer names_;
  std::uint64_t places_ = 0;
  std::unique_ptr<sampler::sample> unpacked_ = std::make_unique<sampler::sample>();
};

} // namespace tscope::recorder

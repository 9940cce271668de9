// Unwinds samples, and makes cost centres of their frames.
#pragma once

#include "recorder/stacks/stack_namer.hpp"
#include "recorder/stacks/use_finder.hpp"

#include <functional>

namespace tscope::recorder {

/// What its samples and sites have shown of a process.
struct sampled_process {
  explicit sampled_process(pid_t id) : compiled(id) {}

  compiled_code compiled;
  use_finder uses;
  /// Each gives a site's definition again, once all its generated code has its names.
  std::vector<std::function<std::string()>> unnamed_sites;
};

/// Each call appends to `events` the definitions that are new.
class sample_namer {
public:
  void name(const thread_snapshot& taken, const address_space& code, sampled_process& process,
            sampled_stack& into, std::string& events);
  std::vector<code_place> unwind_sleeper(const thread_snapshot& asleep, const address_space& code,
                                         jit_map& generated) {
    return unwind(unpacked(asleep), code, generated, known_registers::stack_pointer).places;
  }
  std::vector<std::uint32_t> name_lost(std::string& events) {
    return {names_.centre_for("<lost>", events)};
  }
  /// Once no more of its samples will come.
  void name_the_rest(sampled_process& process, std::string& events);
  void say_how_to_get_names(std::string& events) { names_.say_how_to_get_names(events); }

private:
  const sampler::sample& unpacked(const thread_snapshot& taken);

  stack_namer names_;
  std::uint64_t places_ = 0;
  std::unique_ptr<sampler::sample> unpacked_ = std::make_unique<sampler::sample>();
};

} // namespace tscope::recorder

// Unwinds and names samples, and makes events of them.
#pragma once

#include "recorder/jit_map.hpp"
#include "recorder/stack_namer.hpp"

namespace tscope::recorder {

struct sampled_process {
  sampled_process(pid_t id, symbols::module_cache& modules) : code(id, modules), compiled(id) {}

  address_space code;
  jit_map compiled;
  /// The centres of addresses that have no name yet. The JVM gives its names only as it ends.
  std::map<std::uint64_t, std::uint32_t> unnamed;
};

struct named_sample {
  std::uint64_t time = 0;
  std::uint64_t weight = 0;
  std::uint64_t held_lock = 0;
  bool is_in_kernel = false;
  std::vector<std::uint32_t> stack;
};

class sample_log {
public:
  symbols::module_cache& modules() { return modules_; }

  named_sample name(const sampler::sample& taken, sampled_process& process);
  void add(std::uint16_t engine, const named_sample& sample);
  void add_lost(std::uint16_t engine, std::uint64_t weight);
  /// Once no more of its samples will come.
  void name_the_rest(sampled_process& process);

  std::string take_events() { return std::exchange(events_, {}); }

private:
  std::uint32_t centre_for_unmapped(std::uint64_t address, sampled_process& process);

  symbols::module_cache modules_;
  stack_namer names_;
  std::string events_;
  std::uint64_t ticks_ = 0;
  std::uint64_t last_time_ = 0;
};

} // namespace tscope::recorder

#pragma once

#include "sampler/sample_ring.hpp"

#include <vector>

namespace tscope::recorder {

/// A `sampler::sample` that is no larger than its stack.
struct thread_snapshot {
  pid_t thread = 0;
  std::uint64_t time = 0;
  std::uint64_t instruction = 0;
  sampler::register_file registers{};
  /// From the red zone on.
  std::vector<char> stack{};
  bool is_in_tracer = false;
  bool is_in_kernel = false;
  /// What surrounds the instruction, if that is in no file.
  std::uint64_t code_from = 0;
  std::vector<std::uint8_t> code{};

  [[nodiscard]] std::uint64_t stack_from() const {
    return registers[sampler::stack_register] - sampler::red_zone;
  }
};

} // namespace tscope::recorder

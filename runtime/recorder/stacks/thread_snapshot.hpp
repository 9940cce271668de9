#pragma once

#include "sampler/sample_ring.hpp"

#include <memory>
#include <span>
#include <vector>

namespace tscope::languages {
struct frame;
}

namespace tscope::recorder {

using script_stack = std::shared_ptr<const std::vector<languages::frame>>;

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
  /// The kernel copies from the stack pointer on, so zeros stand in.
  bool lacks_red_zone = false;
  /// What surrounds the instruction, if that is in no file.
  std::uint64_t code_from = 0;
  std::vector<std::uint8_t> code{};
  /// Its interpreter's frames at about that time, innermost first, or null.
  script_stack script{};

  [[nodiscard]] std::span<const char> known_stack() const {
    return std::span(stack).subspan(lacks_red_zone ? sampler::red_zone : 0);
  }
  /// Where that starts.
  [[nodiscard]] std::uint64_t stack_from() const {
    return registers[sampler::stack_register] - (lacks_red_zone ? 0 : sampler::red_zone);
  }
};

} // namespace tscope::recorder

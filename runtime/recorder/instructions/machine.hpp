// Runs instructions from a sample's registers and stack. A value that it cannot work out gets a
// hash of what it was made from, so it still shows whether two values are the same.
#pragma once

#include "recorder/instructions/instruction.hpp"

#include <functional>
#include <map>

namespace tscope::recorder {

/// All that is known of a thread at a sample. It points to what its maker keeps.
struct stopped_thread {
  const instruction_set* set = nullptr;
  std::uint64_t instruction = 0;
  std::span<const std::uint64_t> registers;
  std::uint64_t stack_from = 0;
  std::span<const char> stack;
  /// The addresses that its calls return to, innermost first.
  std::span<const std::uint64_t> callers;
  /// From an address on, as far as it can be read.
  std::function<std::span<const std::uint8_t>(std::uint64_t)> code;

  [[nodiscard]] std::optional<recorder::instruction> decode(std::uint64_t address) const;
  [[nodiscard]] std::optional<std::uint64_t> on_stack(std::uint64_t address,
                                                      std::size_t size) const;
  /// Whether that operand, at that address, is a variable of its own.
  [[nodiscard]] bool is_local(const memory_operand& operand, std::uint64_t address) const;
};

struct value {
  std::uint64_t number = 0;
  bool is_known = true;
  /// It depends on memory that these instructions have not written.
  bool is_loaded = false;
  /// It depends on a number that they have set, as a loop does its counter at the start.
  bool is_preset = false;
};

class machine {
public:
  /// The thread must outlive it.
  explicit machine(const stopped_thread& thread);

  /// Gives the registers in that mask the values that they have in the sample, or unknown ones.
  void take_from_sample(std::uint64_t mask);
  void forget(std::uint64_t mask);

  void run(const instruction& next);

  [[nodiscard]] value of(register_sum sum) const;
  /// Of all the registers in that mask.
  [[nodiscard]] value mix(std::uint64_t mask, std::uint64_t seed) const;

  std::array<value, no_register> registers{};
  /// By address.
  std::map<std::uint64_t, value> stored;

private:
  [[nodiscard]] value load(value address, std::size_t size) const;

  const stopped_thread* thread_;
};

} // namespace tscope::recorder

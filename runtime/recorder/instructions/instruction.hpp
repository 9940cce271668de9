// As much of a machine instruction as tells what a sampled thread was doing.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

namespace tscope::recorder {

/// General registers go by DWARF's numbers. The vector registers follow the flags.
using register_number = std::uint8_t;
inline constexpr register_number flags_register = 32;
inline constexpr register_number no_register = 64;

constexpr std::uint64_t bit_of(register_number number) {
  return number < no_register ? std::uint64_t{1} << number : 0;
}

/// The last two share a number, which only makes more seem to depend on them.
constexpr register_number vector_register(unsigned number) {
  return static_cast<register_number>(flags_register + 1 + (number < 30 ? number : 30));
}

/// base + index * scale + offset
struct register_sum {
  register_number base = no_register;
  register_number index = no_register;
  std::uint8_t scale = 1;
  std::uint64_t offset = 0;
};

struct memory_operand {
  register_sum at;
  std::uint8_t size = 0;
  bool reads = false;
  bool writes = false;
  bool is_atomic = false;
  /// The register that it only loads, stores or exchanges.
  register_number moved = no_register;
};

struct instruction {
  enum class kind : std::uint8_t {
    plain,
    pause,
    /// A division or a root, which takes longer than memory does.
    slow,
    /// It copies or fills a whole block.
    block,
    branch,
    jump,
    call,
    back,
    system_call,
    /// Where it goes cannot be told.
    other
  };

  std::uint64_t address = 0;
  std::uint8_t length = 0;
  kind is = kind::plain;
  /// Of a branch, jump or call.
  std::uint64_t target = 0;
  /// Without those of `memory.at`.
  std::uint64_t reads = 0;
  std::uint64_t writes = 0;
  std::optional<memory_operand> memory{};
  /// The register that it sets to `sum`.
  register_number summed = no_register;
  register_sum sum{};
  /// Its result has 32 bits.
  bool is_narrow = false;

  [[nodiscard]] std::uint64_t next() const { return address + length; }
  [[nodiscard]] bool falls_through() const { return is <= kind::branch || is == kind::system_call; }
};

struct instruction_set {
  /// Nothing if the bytes are no instruction.
  std::optional<instruction> (*decode)(std::span<const std::uint8_t> bytes, std::uint64_t address);
  std::uint8_t shortest;
  register_number stack_pointer;
  register_number frame_pointer;
  /// A system call's number, and its first four arguments.
  register_number call_number;
  std::array<register_number, 4> call_arguments;
};

extern const instruction_set x86_64;
extern const instruction_set aarch64;

} // namespace tscope::recorder

// By the masks of Arm's encoding tables. What is not told apart is arithmetic on its usual fields.
#include "recorder/instructions/instruction.hpp"

#include <cstring>

namespace tscope::recorder {
namespace {

class a64_describer {
public:
  a64_describer(std::uint32_t word, std::uint64_t address) : word_(word), its_{address, 4} {}

  instruction describe() {
    if (is(0x1c000000, 0x14000000))
      describe_flow();
    else if (is(0x0a000000, 0x08000000))
      describe_transfer();
    else
      describe_arithmetic();
    return its_;
  }

private:
  static constexpr register_number link = 30;
  /// As a base, and in a sum with a number, it is the stack pointer.
  static constexpr register_number zero = 31;

  [[nodiscard]] bool is(std::uint32_t mask, std::uint32_t value) const {
    return (word_ & mask) == value;
  }
  [[nodiscard]] std::uint32_t bits(unsigned from, unsigned count) const {
    return word_ >> from & ((1U << count) - 1);
  }
  [[nodiscard]] std::uint64_t signed_bits(unsigned from, unsigned count) const {
    const std::uint64_t sign = std::uint64_t{1} << (count - 1);
    return (bits(from, count) ^ sign) - sign;
  }
  [[nodiscard]] register_number base_at(unsigned from) const {
    return static_cast<register_number>(bits(from, 5));
  }
  [[nodiscard]] register_number register_at(unsigned from, bool is_vector = false) const {
    if (is_vector) return vector_register(bits(from, 5));
    return base_at(from) != zero ? base_at(from) : no_register;
  }

  void go(instruction::kind how, std::uint64_t words, std::uint64_t reads = 0) {
    its_.is = how;
    its_.target = its_.address + 4 * words;
    its_.reads = reads;
  }

  void set(register_number target, register_sum to) {
    its_.writes |= bit_of(target);
    its_.summed = target;
    its_.sum = to;
  }

  void describe_flow() {
    using enum instruction::kind;
    constexpr std::uint32_t yield = 0xd503203f;
    constexpr std::uint32_t wait_for_event = 0xd503205f;
    constexpr std::uint32_t instruction_barrier = 0xd5033fdf;
    if (word_ == yield || word_ == wait_for_event || word_ == instruction_barrier) {
      its_.is = pause;
    } else if (is(0x7c000000, 0x14000000)) {
      go(bits(31, 1) != 0 ? call : jump, signed_bits(0, 26));
      if (its_.is == call) set(link, {.offset = its_.next()});
    } else if (is(0xff000000, 0x54000000)) {
      go(branch, signed_bits(5, 19), bit_of(flags_register));
    } else if (is(0x7c000000, 0x34000000)) {
      go(branch, signed_bits(5, bits(25, 1) != 0 ? 14 : 19), bit_of(register_at(0)));
    } else if (is(0xfffff01f, 0xd65f0000)) {
      its_.is = back;
    } else if (is(0xffe0001f, 0xd4000001)) {
      its_.is = system_call;
      its_.writes = bit_of(0);
    } else if (!is(0xffffe000, 0xd5032000)) { // the other hints and barriers
      its_.is = other;
    }
  }

  void describe_transfer() {
    const bool is_vector = bits(26, 1) != 0;
    const register_number data = register_at(0, is_vector);
    const unsigned shift = is_vector && bits(23, 1) != 0 ? 4 : bits(30, 2);
    const bool loads =
        is_vector || !is(0x38000000, 0x38000000) ? bits(22, 1) != 0 : bits(22, 2) != 0;
    memory_operand& memory = its_.memory.emplace(memory_operand{
        {.base = base_at(5)}, static_cast<std::uint8_t>(1U << shift), loads, !loads, false, data});
    (loads ? its_.writes : its_.reads) = bit_of(data);
    if (is(0x3f000000, 0x08000000)) { // exclusive, ordered, or compare and swap
      const bool swaps = is(0x00a00000, 0x00a00000);
      memory.is_atomic = swaps || bits(23, 1) == 0;
      if (swaps || (memory.is_atomic && !loads)) change(memory, register_at(16));
    } else if (is(0x3f200c00, 0x38200000)) { // the other atomic operations, and LDAPR
      memory.is_atomic = bits(12, 4) != 0xc;
      change(memory, data);
      memory.writes = memory.is_atomic;
      if (bits(12, 4) >= 8) memory.moved = data;
    } else if (is(0x3a000000, 0x28000000)) { // a pair
      const unsigned size = 4U << (is_vector ? bits(30, 2) : bits(31, 1));
      (loads ? its_.writes : its_.reads) |= bit_of(register_at(10, is_vector));
      memory.size = static_cast<std::uint8_t>(2 * size);
      index_by(memory, signed_bits(15, 7) * size, bits(23, 2));
    } else if (is(0x3b000000, 0x39000000)) {
      memory.at.offset = std::uint64_t{bits(10, 12)} << shift;
    } else if (is(0x3b200000, 0x38000000)) {
      index_by(memory, signed_bits(12, 9), bits(10, 2));
    } else if (is(0x3b200c00, 0x38200800)) {
      memory.at.index = register_at(16);
      memory.at.scale = bits(12, 1) != 0 ? memory.size : 1;
    } else {
      its_ = {its_.address, 4, instruction::kind::other};
    }
  }

  void change(memory_operand& memory, register_number result) {
    memory.reads = memory.writes = true;
    memory.moved = no_register;
    its_.writes = bit_of(result);
  }

  /// With `mode` 1 the base moves on afterwards, and with 3 beforehand.
  void index_by(memory_operand& memory, std::uint64_t offset, unsigned mode) {
    if (mode != 1) memory.at.offset = offset;
    if (mode % 2 == 1) set(memory.at.base, {.base = memory.at.base, .offset = offset});
  }

  void describe_arithmetic() {
    const bool is_vector = is(0x0e000000, 0x0e000000);
    const bool has_number = is(0x1c000000, 0x10000000);
    const bool adds_number = is(0x1f800000, 0x11000000);
    const bool sets_flags = ((adds_number || is(0x1f000000, 0x0b000000)) && bits(29, 1) != 0) ||
                            is(0x7f800000, 0x72000000) || is(0x7f000000, 0x6a000000);
    its_.is_narrow = bits(31, 1) == 0;
    its_.reads =
        bit_of(register_at(5, is_vector)) | (has_number ? 0 : bit_of(register_at(16, is_vector)));
    // A vector may be summed into, and a multiplication may add a fourth register.
    if (is_vector) its_.reads |= bit_of(register_at(0, true));
    if (is(0x1f000000, 0x1b000000)) its_.reads |= bit_of(register_at(10));
    if (is(0x1fe00000, 0x1a800000)) its_.reads |= bit_of(flags_register);
    its_.writes = bit_of(register_at(0, is_vector)) | (sets_flags ? bit_of(flags_register) : 0);
    if (is(0x7fe0f800, 0x1ac00800) || is(0xff20fc00, 0x1e201800)) its_.is = instruction::kind::slow;

    if (adds_number) {
      const std::uint64_t number = std::uint64_t{bits(10, 12)} << (12 * bits(22, 1));
      set(sets_flags ? register_at(0) : base_at(0),
          {.base = base_at(5), .offset = bits(30, 1) != 0 ? 0 - number : number});
    } else if (is(0x7fe0ffe0, 0x2a0003e0)) { // a move
      set(register_at(0), {.base = register_at(16)});
    } else if (is(0x7f800000, 0x52800000)) { // that of a number
      its_.reads = 0;
      set(register_at(0), {.offset = std::uint64_t{bits(5, 16)} << (16 * bits(21, 2))});
    } else if (is(0x9f000000, 0x90000000)) { // a page's address
      its_.reads = 0;
      set(register_at(0),
          {.offset = ((its_.address >> 12U) + (signed_bits(5, 19) << 2U | bits(29, 2))) << 12U});
    }
  }

  std::uint32_t word_;
  instruction its_;
};

std::optional<instruction> decode_a64(std::span<const std::uint8_t> bytes, std::uint64_t address) {
  std::uint32_t word = 0;
  if (bytes.size() < sizeof word) return std::nullopt;
  std::memcpy(&word, bytes.data(), sizeof word);
  return a64_describer(word, address).describe();
}

} // namespace

constinit const instruction_set aarch64{decode_a64, 4, 31, 29, 8, {0, 1, 2, 3}};

} // namespace tscope::recorder

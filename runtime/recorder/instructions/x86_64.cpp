#include "recorder/instructions/instruction.hpp"

#include <Zydis/Zydis.h>

#include <algorithm>
#include <string_view>

// NOLINTBEGIN(cppcoreguidelines-pro-type-union-access)
namespace tscope::recorder {
namespace {

constexpr register_number rbp = 6;
constexpr register_number rsp = 7;

register_number number_of(ZydisRegister name) {
  static constexpr std::array<register_number, 8> first_eight{0, 2, 1, 3, rsp, rbp, 4, 5};
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
  const auto id = static_cast<register_number>(ZydisRegisterGetId(whole));
  switch (ZydisRegisterGetClass(name)) {
  case ZYDIS_REGCLASS_INVALID:
  case ZYDIS_REGCLASS_IP:
  case ZYDIS_REGCLASS_SEGMENT: return no_register;
  case ZYDIS_REGCLASS_FLAGS: return flags_register;
  case ZYDIS_REGCLASS_GPR8:
  case ZYDIS_REGCLASS_GPR16:
  case ZYDIS_REGCLASS_GPR32:
  case ZYDIS_REGCLASS_GPR64: return id < first_eight.size() ? first_eight[id] : id;
  default: return vector_register(id);
  }
}

instruction::kind kind_of(const ZydisDecodedInstruction& decoded, bool has_target) {
  using enum instruction::kind;
  const std::string_view name = ZydisMnemonicGetString(decoded.mnemonic);
  switch (decoded.meta.category) {
  case ZYDIS_CATEGORY_COND_BR: return has_target ? branch : other;
  case ZYDIS_CATEGORY_UNCOND_BR: return has_target ? jump : other;
  case ZYDIS_CATEGORY_CALL: return has_target ? call : other;
  case ZYDIS_CATEGORY_RET: return back;
  case ZYDIS_CATEGORY_SYSCALL: return system_call;
  case ZYDIS_CATEGORY_INTERRUPT: return other;
  case ZYDIS_CATEGORY_STRINGOP: return block;
  default: break;
  }
  if (name == "pause" || name == "tpause" || name == "umwait" || name == "mwaitx") return pause;
  // A loop that reads the clock changes with each round.
  if (name == "ud2" || name == "hlt" || name.starts_with("rdtsc") || name.starts_with("rdrand"))
    return other;
  const auto has = [name](std::string_view part) {
    return name.find(part) != std::string_view::npos;
  };
  return has("div") || has("sqrt") ? slow : plain;
}

class x86_describer {
public:
  x86_describer(const ZydisDecodedInstruction& decoded, std::span<const ZydisDecodedOperand> all,
                std::uint64_t address)
      : decoded_(&decoded), operands_(all), its_{address, decoded.length} {}

  instruction describe() {
    const bool has_target =
        has(0, ZYDIS_OPERAND_TYPE_IMMEDIATE) && operands_[0].imm.is_relative != 0;
    its_.is = kind_of(*decoded_, has_target);
    if (has_target) its_.target = its_.next() + operands_[0].imm.value.u;
    const ZydisInstructionCategory category = decoded_->meta.category;
    if (category == ZYDIS_CATEGORY_WIDENOP || category == ZYDIS_CATEGORY_PREFETCH) return its_;
    its_.is_narrow = decoded_->operand_width == 32;
    for (const ZydisDecodedOperand& each : operands_) add(each);
    find_copies();
    return its_;
  }

private:
  [[nodiscard]] bool has(std::size_t index, ZydisOperandType type) const {
    return index < operands_.size() && operands_[index].type == type;
  }

  [[nodiscard]] register_number register_at(std::size_t index) const {
    return has(index, ZYDIS_OPERAND_TYPE_REGISTER) ? number_of(operands_[index].reg.value)
                                                   : no_register;
  }

  [[nodiscard]] register_sum sum_of(const ZydisDecodedOperandMem& memory) const {
    const auto offset = static_cast<std::uint64_t>(memory.disp.value);
    // The base of thread-local data is in no sample, so a register that is never known stands in.
    if (memory.segment == ZYDIS_REGISTER_FS || memory.segment == ZYDIS_REGISTER_GS)
      return {number_of(memory.base), vector_register(~0U), 1, offset};
    return {number_of(memory.base), number_of(memory.index), memory.scale,
            memory.base == ZYDIS_REGISTER_RIP ? its_.next() + offset : offset};
  }

  void add(const ZydisDecodedOperand& operand) {
    const bool reads = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
    const bool writes = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
      const std::uint64_t bit = bit_of(number_of(operand.reg.value));
      if (reads || (operand.actions & ZYDIS_OPERAND_ACTION_CONDWRITE) != 0) its_.reads |= bit;
      if (writes) its_.writes |= bit;
    } else if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY && !its_.memory &&
               operand.mem.type != ZYDIS_MEMOP_TYPE_AGEN) {
      const bool is_atomic = (decoded_->attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0 ||
                             decoded_->mnemonic == ZYDIS_MNEMONIC_XCHG;
      its_.memory = {sum_of(operand.mem), static_cast<std::uint8_t>(operand.size / 8), reads,
                     writes, is_atomic};
    }
  }

  void set(register_number target, register_sum to) {
    its_.summed = target;
    its_.sum = to;
  }

  /// `change` is that of the stack pointer.
  void use_stack(register_number base, std::int64_t change, register_number moved) {
    const auto offset = static_cast<std::uint64_t>(change);
    const bool writes = change < 0;
    its_.memory = {{.base = base, .offset = writes ? offset : 0}, 8, !writes, writes, false, moved};
    set(rsp, {.base = base, .offset = offset});
  }

  void find_copies() {
    const register_number first = register_at(0);
    const register_number second = register_at(1);
    const bool has_number = has(1, ZYDIS_OPERAND_TYPE_IMMEDIATE);
    const std::uint64_t number = has_number ? operands_[1].imm.value.u : 0;
    const bool is_whole = decoded_->operand_width >= 32 && !its_.memory;
    switch (decoded_->mnemonic) {
    case ZYDIS_MNEMONIC_PUSH: use_stack(rsp, -8, first); return;
    case ZYDIS_MNEMONIC_CALL: use_stack(rsp, -8, no_register); return;
    case ZYDIS_MNEMONIC_POP: use_stack(rsp, 8, first); return;
    case ZYDIS_MNEMONIC_RET: use_stack(rsp, 8, no_register); return;
    case ZYDIS_MNEMONIC_LEAVE: use_stack(rbp, 8, rbp); return;
    case ZYDIS_MNEMONIC_LEA: set(first, sum_of(operands_[1].mem)); return;
    case ZYDIS_MNEMONIC_CDQE: set(0, {.base = 0}); return;
    case ZYDIS_MNEMONIC_XCHG:
      if (its_.memory) its_.memory->moved = std::min(first, second);
      return;
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVSXD:
      if (its_.memory)
        its_.memory->moved = std::min(first, second);
      else if (is_whole)
        set(first, {.base = second, .offset = number});
      return;
    default: break;
    }
    if (is_whole) find_arithmetic(first, second, has_number ? std::optional(number) : std::nullopt);
  }

  void find_arithmetic(register_number first, register_number second,
                       std::optional<std::uint64_t> number) {
    switch (decoded_->mnemonic) {
    case ZYDIS_MNEMONIC_INC: set(first, {.base = first, .offset = 1}); return;
    case ZYDIS_MNEMONIC_DEC: set(first, {.base = first, .offset = ~std::uint64_t{0}}); return;
    case ZYDIS_MNEMONIC_ADD:
      set(first, {first, number ? no_register : second, 1, number.value_or(0)});
      return;
    case ZYDIS_MNEMONIC_SUB:
      if (number) set(first, {.base = first, .offset = 0 - *number});
      return;
    case ZYDIS_MNEMONIC_SHL:
      if (number && *number < 8)
        set(first, {.index = first, .scale = static_cast<std::uint8_t>(1U << *number)});
      return;
    case ZYDIS_MNEMONIC_XOR:
      if (first != second) return;
      its_.reads = 0;
      set(first, {});
      return;
    default: return;
    }
  }

  const ZydisDecodedInstruction* decoded_;
  std::span<const ZydisDecodedOperand> operands_;
  instruction its_;
};

std::optional<instruction> decode_x86(std::span<const std::uint8_t> bytes, std::uint64_t address) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecodedInstruction decoded;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands{};
  if (!ZYAN_SUCCESS(
          ZydisDecoderDecodeFull(&decoder, bytes.data(), bytes.size(), &decoded, operands.data())))
    return std::nullopt;
  return x86_describer(decoded, std::span(operands).first(decoded.operand_count), address)
      .describe();
}

} // namespace

constinit const instruction_set x86_64{decode_x86, 1, rsp, rbp, 0, {5, 4, 1, 10}};

} // namespace tscope::recorder
// NOLINTEND(cppcoreguidelines-pro-type-union-access)

#include "recorder/stacks/unwinder.hpp"

#include "languages/languages.hpp"

#include <cstring>
#include <span>
#include <utility>

#include <dwarf.h>

namespace tscope::recorder {
namespace {

using word = std::uint64_t;
using sampler::stack_register;

constexpr std::size_t most_frames = 1024;
constexpr word largest_frame = 1U << 20U;

#ifdef __x86_64__
constexpr unsigned frame_register = 6;
constexpr bool calls_push = true;
#else
constexpr unsigned frame_register = 29;
constexpr bool calls_push = false;
#endif

/// These overwrite their own saved registers and return address with those of the catch.
bool is_landing_exception(const code_place& place) {
  if (!place.module->name().starts_with("libgcc_s")) return false;
  const auto frames = place.module->frames_at(place.address);
  return !frames.empty() && (frames.back().function.starts_with("_Unwind_R") ||
                             frames.back().function == "_Unwind_ForcedUnwind");
}

class frame_walker {
public:
  explicit frame_walker(const sampler::sample& taken) : taken_(&taken) {
    std::ranges::copy(taken.registers, registers_.begin());
  }

  /// Moves to the caller, and gives its address. Nothing at the outermost frame, or on failure.
  std::optional<word> step(Dwarf_Frame* rules, bool& was_signal) {
    const auto return_register =
        static_cast<unsigned>(dwarf_frame_info(rules, nullptr, nullptr, &was_signal));
    Dwarf_Op* operations = nullptr;
    std::size_t count = 0;
    if (return_register >= registers_.size() || dwarf_frame_cfa(rules, &operations, &count) != 0 ||
        !(frame_ = evaluate({operations, count})))
      return std::nullopt;
    register_values callers;
    for (unsigned number = 0; number < callers.size(); ++number)
      callers[number] = value_in_caller(rules, number, number == return_register);
    if (!was_signal) {
      // Stacks grow down, and only a leaf has no frame of its own. So this cannot loop.
      const bool stands_still = frame_ == registers_[stack_register];
      if (frame_ < registers_[stack_register] || (stands_still && has_stood_still_))
        return std::nullopt;
      has_stood_still_ = has_stood_still_ || stands_still;
      callers[stack_register] = frame_;
    }
    registers_ = callers;
    // Above these bits, AArch64 may have a signature.
    return callers[return_register]
               ? std::optional(*callers[return_register] & ((word{1} << 48U) - 1))
               : std::nullopt;
  }

  /// Where the frame goes by a register that is unknown, that is taken to point at the first link
  /// to an outer frame that has a return address beside it.
  void find_frame_pointer(Dwarf_Frame* rules, const address_space& code) {
    Dwarf_Op* base = nullptr;
    std::size_t count = 0;
    if (dwarf_frame_cfa(rules, &base, &count) != 0 || count != 1 || base->atom != DW_OP_bregx ||
        base->number >= registers_.size() || registers_[base->number])
      return;
    for (word at = registers_[stack_register].value_or(0); const auto caller = load(at + 8);
         at += 8) {
      if (load(at).value_or(0) - at - 1 >= largest_frame || code.mapping_at(*caller) == nullptr)
        continue;
      registers_[base->number] = at;
      return;
    }
  }

  /// For a frame with that many bytes below its return address.
  std::optional<word> step_over(word size) {
    const std::optional<word> top = registers_[stack_register];
    if (!top) return std::nullopt;
    registers_[stack_register] = *top + size + 8;
    return load(*top + size);
  }

  [[nodiscard]] bool is_at_frame_pointer() const {
    return registers_[frame_register] == registers_[stack_register];
  }

  std::optional<word> follow_frame_pointer() {
    const word link = registers_[frame_register].value_or(1);
    if (link % 8 != 0 || link - registers_[stack_register].value_or(0) >= largest_frame)
      return std::nullopt;
    distrust_saved_registers();
    registers_[frame_register] = load(link);
    registers_[stack_register] = link + 16;
    const std::optional<word> caller = load(link + 8);
    // Code that uses the register for something else leads to any word on the stack.
    return caller >= largest_frame && *caller >> 48U == 0 &&
                   *caller - link + largest_frame > 2 * largest_frame
               ? caller
               : std::nullopt;
  }

  void distrust_saved_registers() {
    for (unsigned number = 0; number < registers_.size(); ++number)
      if (number != stack_register) registers_[number].reset();
  }

  [[nodiscard]] bool has_run_out() const { return has_run_out_; }

  using register_values = decltype(frame_values::registers);

  [[nodiscard]] const register_values& registers() const { return registers_; }
  /// Of the frame that it has last left.
  [[nodiscard]] std::optional<word> frame_left() const { return frame_; }

private:
  [[nodiscard]] std::optional<word> in_register(word number) const {
    return number < registers_.size() ? registers_[number] : std::nullopt;
  }

  std::optional<word> load(word address) {
    const word offset = address - (taken_->registers[stack_register] - sampler::red_zone);
    const std::size_t size = std::min<std::size_t>(taken_->stack_size, taken_->stack.size());
    if (offset > size || offset + sizeof(word) > size) {
      has_run_out_ = true;
      return std::nullopt;
    }
    word value = 0;
    std::memcpy(&value, taken_->stack.data() + offset, sizeof value);
    return value;
  }

  std::optional<word> value_in_caller(Dwarf_Frame* rules, unsigned number, bool is_return_address) {
    std::array<Dwarf_Op, 3> room{};
    Dwarf_Op* operations = nullptr;
    std::size_t count = 0;
    if (dwarf_frame_register(rules, static_cast<int>(number), room.data(), &operations, &count) !=
        0)
      return std::nullopt;
    // With no rule it is unchanged. A return address that is undefined marks the outermost frame.
    if (count == 0)
      return is_return_address && operations != nullptr ? std::nullopt : registers_[number];
    const Dwarf_Op& last = operations[count - 1];
    if (last.atom == DW_OP_regx) return in_register(last.number);
    if (last.atom == DW_OP_stack_value) return evaluate({operations, count - 1});
    const auto address = evaluate({operations, count});
    return address ? load(*address) : std::nullopt;
  }

  /// An operation that takes nothing from the stack.
  [[nodiscard]] std::optional<word> operand(const Dwarf_Op& operation) const {
    const auto plus = [](std::optional<word> base, word offset) {
      return base ? std::optional(*base + offset) : base;
    };
    const unsigned code = operation.atom;
    if (code >= DW_OP_lit0 && code <= DW_OP_lit31) return code - DW_OP_lit0;
    if (code >= DW_OP_const1u && code <= DW_OP_consts) return operation.number;
    if (code >= DW_OP_breg0 && code <= DW_OP_breg31)
      return plus(in_register(code - DW_OP_breg0), operation.number);
    if (code == DW_OP_bregx) return plus(in_register(operation.number), operation.number2);
    return code == DW_OP_call_frame_cfa ? frame_ : std::nullopt;
  }

  /// As much of DWARF's expressions as compilers and linkers put in unwind tables.
  std::optional<word> evaluate(std::span<const Dwarf_Op> operations) {
    values_.clear();
    const auto pop = [this] {
      const word top = values_.empty() ? 0 : values_.back();
      if (!values_.empty()) values_.pop_back();
      return top;
    };
    for (const Dwarf_Op& each : operations) {
      std::optional<word> result;
      word right = 0;
      switch (each.atom) {
      case DW_OP_plus_uconst: result = pop() + each.number; break;
      case DW_OP_deref: result = load(pop()); break;
      case DW_OP_plus: right = pop(), result = pop() + right; break;
      case DW_OP_minus: right = pop(), result = pop() - right; break;
      case DW_OP_mul: right = pop(), result = pop() * right; break;
      case DW_OP_and: right = pop(), result = pop() & right; break;
      case DW_OP_shl: right = pop(), result = pop() << right % 64; break;
      case DW_OP_ge: right = pop(), result = pop() >= right ? 1 : 0; break;
      default: result = operand(each);
      }
      if (!result) return std::nullopt;
      values_.push_back(*result);
    }
    return values_.empty() ? std::nullopt : std::optional(values_.back());
  }

  const sampler::sample* taken_;
  register_values registers_;
  std::optional<word> frame_;
  std::vector<word> values_;
  bool has_run_out_ = false;
  bool has_stood_still_ = false;
};

std::optional<word> step_without_rules(frame_walker& walker, const code_place& place,
                                       jit_map& generated) {
  if (place.module == nullptr) {
    if (generated.name_at(place.address).empty()) generated.read_more();
    const languages::language* const of =
        languages::generated_frame(generated.name_at(place.address)).of;
    const bool is_unlinked = calls_push && of != nullptr && of->size_of_generated_frame != 0 &&
                             !walker.is_at_frame_pointer();
    return is_unlinked ? walker.step_over(of->size_of_generated_frame - 8)
                       : walker.follow_frame_pointer();
  }
  if (calls_push && place.module->has_go_table()) {
    const std::optional<word> size = place.module->frame_size_at(place.address);
    return size ? walker.step_over(*size) : std::nullopt;
  }
  const languages::language* const of = languages::language_of(*place.module);
  return of != nullptr && of->has_frame_pointers ? walker.follow_frame_pointer() : std::nullopt;
}

std::optional<word> step_by_rules(frame_walker& walker, Dwarf_Frame* rules, unwound_stack& stack,
                                  bool& was_signal) {
  const bool may_be_landing = stack.places.size() <= 3 && is_landing_exception(stack.places.back());
  if (may_be_landing && stack.places.size() == 1) return std::nullopt;
  const bool keeps_values = stack.values.size() < unwound_stack::most_with_values &&
                            stack.values.size() + 1 == stack.places.size();
  if (keeps_values) stack.values.push_back({walker.registers()});
  const std::optional<word> caller = walker.step(rules, was_signal);
  if (keeps_values) stack.values.back().base = walker.frame_left();
  if (keeps_values && caller) stack.callers.push_back(*caller);
  if (may_be_landing) walker.distrust_saved_registers();
  return caller;
}

} // namespace

unwound_stack unwind(const sampler::sample& taken, const address_space& code, jit_map& generated,
                     known_registers known) {
  unwound_stack stack{{code.find(taken.instruction)}};
  frame_walker walker(taken);
  if (known == known_registers::stack_pointer) walker.distrust_saved_registers();
  while (!(stack.is_truncated = stack.places.size() == most_frames)) {
    const code_place place = stack.places.back();
    Dwarf_Frame* rules =
        place.module != nullptr ? place.module->unwind_rules_at(place.address) : nullptr;
    if (rules != nullptr && known == known_registers::stack_pointer)
      walker.find_frame_pointer(rules, code);
    bool was_signal = false;
    const std::optional<word> caller = rules != nullptr
                                           ? step_by_rules(walker, rules, stack, was_signal)
                                           : step_without_rules(walker, place, generated);
    if (caller.value_or(0) == 0) {
      stack.is_truncated = walker.has_run_out();
      break;
    }
    stack.places.push_back(code.find(caller.value_or(0) - (was_signal ? 0 : 1)));
  }
  return stack;
}

} // namespace tscope::recorder

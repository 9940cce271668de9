#include "recorder/instructions/machine.hpp"

#include "format/hash.hpp"

#include <bit>
#include <cstring>
#include <vector>

namespace tscope::recorder {
namespace {

std::uint64_t hashed(std::uint64_t seed, std::uint64_t more) {
  // Not linear, or a hash of a counter would count too.
  seed = (std::rotl(seed, 23) ^ more) * golden_fraction;
  return seed ^ seed >> 29U;
}

value both(value one, value other) {
  return {hashed(one.number, other.number), false, one.is_loaded || other.is_loaded,
          one.is_preset || other.is_preset};
}

template <class Visit> void for_each_register(std::uint64_t mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1) visit(static_cast<std::size_t>(std::countr_zero(mask)));
}

} // namespace

/// Each sample decodes hundreds, and most samples are in the same few loops.
std::optional<instruction> stopped_thread::decode(std::uint64_t address) const {
  struct known {
    const instruction_set* set;
    std::array<std::uint8_t, 16> bytes;
    recorder::instruction decoded;
  };
  thread_local std::vector<known> latest(2048);
  const std::span<const std::uint8_t> bytes = code(address);
  known& its = latest[hash_of(address) >> 53U];
  if (its.set == set && its.decoded.address == address && bytes.size() >= its.decoded.length &&
      std::memcmp(bytes.data(), its.bytes.data(), its.decoded.length) == 0)
    return its.decoded;
  const std::optional<recorder::instruction> fresh = set->decode(bytes, address);
  if (!fresh) return fresh;
  its = {set, {}, *fresh};
  std::memcpy(its.bytes.data(), bytes.data(), fresh->length);
  return fresh;
}

std::optional<std::uint64_t> stopped_thread::on_stack(std::uint64_t address,
                                                      std::size_t size) const {
  std::uint64_t number = 0;
  const std::uint64_t offset = address - stack_from;
  if (size > sizeof number || offset > stack.size() || offset + size > stack.size())
    return std::nullopt;
  std::memcpy(&number, stack.data() + offset, size);
  return number;
}

bool stopped_thread::is_local(const memory_operand& operand, std::uint64_t address) const {
  // A leaf keeps its variables below the stack pointer, where the copy may not reach.
  constexpr std::uint64_t below = 1024;
  return (operand.at.base == set->stack_pointer || operand.at.base == set->frame_pointer) &&
         !operand.is_atomic && address + below - stack_from < stack.size() + below;
}

machine::machine(const stopped_thread& thread) : thread_(&thread) {
  forget(~std::uint64_t{0});
  take_from_sample(~std::uint64_t{0});
}

void machine::take_from_sample(std::uint64_t mask) {
  for_each_register(mask, [this](std::size_t number) {
    if (number < thread_->registers.size()) registers[number] = {thread_->registers[number]};
  });
}

void machine::forget(std::uint64_t mask) {
  for_each_register(mask,
                    [this](std::size_t number) { registers[number] = {hashed(1, number), false}; });
}

value machine::of(register_sum sum) const {
  value total{sum.offset, true, false, sum.base == no_register && sum.index == no_register};
  for (const auto& [number, times] : {std::pair{sum.base, std::uint8_t{1}}, {sum.index, sum.scale}})
    if (number != no_register) {
      const value& part = registers[number];
      total = {total.number + times * part.number, total.is_known && part.is_known,
               total.is_loaded || part.is_loaded, total.is_preset || part.is_preset};
    }
  return total;
}

value machine::mix(std::uint64_t mask, std::uint64_t seed) const {
  value all{seed, false};
  for_each_register(mask, [&](std::size_t number) { all = both(all, registers[number]); });
  return all;
}

value machine::load(value address, std::size_t size) const {
  if (const auto own = stored.find(address.number); own != stored.end()) return own->second;
  const auto copied = address.is_known ? thread_->on_stack(address.number, size) : std::nullopt;
  return {copied.value_or(hashed(2, address.number)), copied.has_value(), true};
}

void machine::run(const instruction& next) {
  value sum = of(next.sum);
  if (next.is_narrow && sum.is_known) sum.number &= 0xffffffffU;
  value result = mix(next.reads, next.address);
  result.is_preset = result.is_preset || (next.reads == 0 && next.memory && !next.memory->reads);
  std::optional<value> loaded;
  if (const auto& memory = next.memory) {
    const value address = of(memory->at);
    if (memory->reads) {
      loaded = load(address, memory->size);
      result = both(result, *loaded);
    }
    // Another thread decides what an atomic operation finds there.
    if (memory->writes && !memory->is_atomic)
      stored[address.number] = memory->moved != no_register ? registers[memory->moved] : result;
  }
  for_each_register(next.writes, [&](std::size_t number) { registers[number] = result; });
  if (loaded && next.memory->moved != no_register) registers[next.memory->moved] = *loaded;
  if (next.summed != no_register) registers[next.summed] = sum;
}

} // namespace tscope::recorder

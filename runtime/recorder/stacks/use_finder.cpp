#include "recorder/stacks/use_finder.hpp"

#include <sys/uio.h>

namespace tscope::recorder {
namespace {

using eventlog::sample_use;
using eventlog::storage_kind;

#ifdef __aarch64__
const instruction_set& own_instructions = aarch64;
#else
const instruction_set& own_instructions = x86_64;
#endif

constexpr std::size_t most_remembered = 100'000;

std::span<const std::uint8_t> code_at(std::uint64_t address, const thread_snapshot& taken,
                                      const address_space& code) {
  if (address - taken.code_from < taken.code.size())
    return std::span(taken.code).subspan(address - taken.code_from);
  const code_place place = code.mapping_at(address) != nullptr ? code.find(address) : code_place{};
  return place.module != nullptr && place.address != 0 ? place.module->bytes_at(place.address)
                                                       : std::span<const std::uint8_t>();
}

} // namespace

void copy_compiled_code(pid_t process, thread_snapshot& taken) {
  constexpr std::uint64_t reach = 512;
  taken.code_from = taken.instruction - reach;
  taken.code.resize(2 * reach);
  const iovec to{taken.code.data(), taken.code.size()};
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const iovec from{reinterpret_cast<void*>(taken.code_from), taken.code.size()};
  taken.code.resize(static_cast<std::size_t>(
      std::max<ssize_t>(process_vm_readv(process, &to, 1, &from, 1, 0), 0)));
}

std::uint64_t use_finder::place_of(std::uint64_t start, std::uint64_t& places) {
  if (places_.size() == most_remembered) places_.clear();
  const auto [known, is_new] = places_.try_emplace(start, places + 1);
  if (is_new) ++places;
  return known->second * eventlog::line_size;
}

bool use_finder::is_on_a_stack(std::uint64_t address, const address_space& code) const {
  const auto above = stacks_.upper_bound(address);
  return (above != stacks_.end() && above->first - address <= above->second) ||
         code.is_above_libraries(address);
}

void use_finder::name(std::uint64_t address, const stopped_thread& thread,
                      const unwound_stack& stack, const address_space& code,
                      use_of_sample& into) const {
  const code_place& user = stack.places.front();
  if (const code_place data = code.find_data(address); data.module != nullptr) {
    into.storage = storage_kind::global;
    into.variable = data.module->variable_at(
        data.address, user.module != nullptr ? *user.module : *data.module, user.address);
    if (!into.variable.empty()) return;
  } else {
    into.storage = is_on_a_stack(address, code) ? storage_kind::stack : storage_kind::heap;
  }
  symbols::data_name best;
  for (std::size_t depth = 0; depth < stack.values.size(); ++depth) {
    const symbols::live_frame frame{
        stack.places[depth].address, stack.values[depth].registers, stack.values[depth].base,
        [&](std::uint64_t at) { return thread.on_stack(at, sizeof at); }};
    if (symbols::data_name found = stack.places[depth].module->name_by_locals(frame, address);
        found.size > best.size)
      best = std::move(found);
  }
  into.variable = std::move(best.text);
}

use_of_sample use_finder::find(const thread_snapshot& taken, const unwound_stack& stack,
                               const address_space& code, std::uint64_t& places) {
  const stopped_thread thread{&own_instructions,
                              taken.instruction,
                              taken.registers,
                              taken.stack_from(),
                              taken.known_stack(),
                              stack.callers,
                              [&](std::uint64_t address) { return code_at(address, taken, code); }};
  // The copy goes on beyond the stack, but the outermost frame does not.
  if (const auto end = stack.values.empty()
                           ? std::nullopt
                           : stack.values.back().registers[sampler::stack_register];
      end && stacks_.size() < most_remembered)
    stacks_[*end] = std::max(*end - taken.stack_from(), stacks_[*end]);

  const auto [use, address, accesses] = inspect(thread, taken.is_in_kernel);
  // An odd number is no line's.
  if (use == sample_use::stream)
    return {use, place_of(address | (eventlog::stream_region_size - 1), places)};
  use_of_sample found{use};
  for (const data_access& each : accesses) {
    const bool is_contended =
        lines_.note(taken.thread, taken.time, each.address, each.use != sample_use::read);
    if (!is_contended || found.use != sample_use::none) continue;
    const std::uint64_t offset = each.address % eventlog::line_size;
    found = {each.use, place_of(each.address - offset, places) + offset, each.size};
    name(each.address, thread, stack, code, found);
  }
  return found;
}

} // namespace tscope::recorder

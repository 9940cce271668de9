#include "recorder/instructions/inspection.hpp"

#include "format/hash.hpp"
#include "recorder/instructions/loops.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>

#include <algorithm>

namespace tscope::recorder {
namespace {

using eventlog::sample_use;

/// Enough to come from a variable on the stack to what it points to.
constexpr std::size_t most_around = 12;
/// An interrupt comes after the instruction that stalled, and those that retire with it.
constexpr std::size_t longest_skid = 4;

/// Those that run straight into the sampled one. Instructions of varying length fall into step
/// within a few, wherever decoding starts.
std::vector<instruction> lead_up_to(const stopped_thread& thread) {
  constexpr std::uint64_t furthest = 72;
  std::vector<instruction> before;
  for (std::uint64_t back = furthest; back != 0; back -= thread.set->shortest) {
    before.clear();
    std::uint64_t address = thread.instruction - back;
    for (auto each = thread.decode(address); each && each->next() <= thread.instruction;
         each = thread.decode(address)) {
      before.push_back(*each);
      if (!each->falls_through()) before.clear();
      address = each->next();
    }
    if (address != thread.instruction) continue;
    before.erase(before.begin(),
                 before.end() - std::min<std::ptrdiff_t>(std::ssize(before), most_around));
    return before;
  }
  return {};
}

/// Calls `visit(instruction, machine)` before each runs. A register is the sample's from its last
/// change on.
template <class Visit>
void run_up_to_sample(std::span<const instruction> before, machine& state, Visit visit) {
  for (std::size_t index = 0; index < before.size(); ++index) {
    std::uint64_t changing = 0;
    for (const instruction& each : before.subspan(index)) changing |= each.writes;
    if (before.back().is == instruction::kind::system_call) changing |= bit_of(0);
    if (index == 0) state.forget(changing);
    state.take_from_sample(~changing);
    visit(before[index], state);
    state.run(before[index]);
  }
}

/// The sample's stack has what these instructions stored, and not what was there before. So a first
/// pass finds those places.
template <class Visit>
void replay(std::span<const instruction> before, const stopped_thread& thread, Visit visit) {
  machine state(thread);
  run_up_to_sample(before, state, [](const instruction&, const machine&) {});
  for (auto& [address, its] : state.stored) its = {hash_of(address), false};
  run_up_to_sample(before, state, visit);
}

inspection inspect_call(std::span<const instruction> before, const stopped_thread& thread) {
  value number;
  replay(before, thread, [&](const instruction&, const machine& state) {
    number = state.registers[thread.set->call_number];
  });
  const auto argument = [&](std::size_t index) {
    return thread.registers[thread.set->call_arguments.at(index)];
  };
  const auto polls_if = [](std::uint64_t timeout) {
    return inspection{static_cast<int>(timeout) == 0 ? sample_use::poll : sample_use::system_call};
  };
  // The C library's syscall() has overwritten the number, but a futex shows by its operation.
  const std::uint32_t operation =
      static_cast<std::uint32_t>(argument(1)) & ~std::uint32_t{FUTEX_CLOCK_REALTIME};
  if (!number.is_known && operation - FUTEX_PRIVATE_FLAG <= FUTEX_WAKE_BITSET) number = {SYS_futex};
  switch (number.is_known ? number.number : SYS_getpid) {
  case SYS_sched_yield: return {sample_use::yield};
  case SYS_futex: return {sample_use::futex};
  case SYS_mmap:
  case SYS_munmap:
  case SYS_mremap:
  case SYS_mprotect:
  case SYS_madvise:
  case SYS_brk: return {sample_use::mapping};
#ifdef SYS_poll
  case SYS_poll: return polls_if(argument(2));
  case SYS_epoll_wait:
#endif
  case SYS_epoll_pwait: return polls_if(argument(3));
  default: return {sample_use::system_call};
  }
}

/// The last few before the sample, and the sampled one. Each counts as a write if one near it
/// writes there, since it is the load that stalls.
std::vector<data_access> accesses_near(std::span<const instruction> before,
                                       const stopped_thread& thread) {
  std::vector<data_access> near;
  std::vector<data_access> suspects;
  const auto note = [&](const instruction& each, const machine& state, bool is_suspect) {
    const value address = each.memory ? state.of(each.memory->at) : value{0, false};
    if (!each.memory || !address.is_known) return;
    const memory_operand& how = *each.memory;
    const sample_use writing = how.is_atomic ? sample_use::atomic : sample_use::write;
    near.push_back({how.writes ? writing : sample_use::read, address.number, how.size});
    if (is_suspect && !thread.is_local(how, address.number)) suspects.push_back(near.back());
  };
  std::size_t left = before.size();
  replay(before, thread, [&](const instruction& each, const machine& state) {
    note(each, state, left-- <= longest_skid);
  });
  std::ranges::reverse(suspects);
  machine state(thread);
  auto next = thread.decode(thread.instruction);
  for (std::size_t count = 0; count < most_around && next && next->falls_through(); ++count) {
    note(*next, state, count == 0);
    state.run(*next);
    next = thread.decode(next->next());
  }
  for (data_access& suspect : suspects)
    for (const data_access& each : near)
      if (each.address == suspect.address) suspect.use = std::max(suspect.use, each.use);
  return suspects;
}

bool has_found_lock_taken(std::span<const instruction> before, const stopped_thread& thread) {
  const std::optional<memory_operand> last = before.empty() ? std::nullopt : before.back().memory;
  return last && last->is_atomic && last->moved < thread.registers.size() &&
         (thread.registers[last->moved] & 0xffU) != 0;
}

} // namespace

inspection inspect(const stopped_thread& thread, bool is_in_kernel) {
  using enum instruction::kind;
  const std::optional<instruction> sampled = thread.decode(thread.instruction);
  if (!sampled) return {};
  const std::vector<instruction> before = lead_up_to(thread);
  const instruction::kind last = before.empty() ? plain : before.back().is;
  if (last == system_call) return inspect_call(before, thread);
  if (is_in_kernel) return {};
  if (last == pause || sampled->is == pause) return {sample_use::pause};
  if (sampled->is == block && sampled->memory)
    return {sample_use::stream, machine(thread).of(sampled->memory->at).number};

  const loop_conduct loop = conduct_of(loop_around(thread), thread);
  if (loop.waits && (!loop.exchanges || has_found_lock_taken(before, thread)))
    return {loop.pauses ? sample_use::pause : sample_use::flag};
  // Any of them, so that all come in turn.
  if (const auto& all = loop.streams; !all.empty())
    return {sample_use::stream, all[(hash_of(all.front()) >> 32U) % all.size()]};
  return {.accesses = accesses_near(before, thread)};
}

} // namespace tscope::recorder

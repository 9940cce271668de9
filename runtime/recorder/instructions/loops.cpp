#include "recorder/instructions/loops.hpp"

#include <boost/container/static_vector.hpp>

#include <algorithm>
#include <set>

namespace tscope::recorder {
namespace {

/// Enough for a load of a std::atomic that is not optimised.
constexpr std::size_t most_tried = 250;
constexpr std::size_t deepest_call = 4;
/// A counter moves by less in a round, and so does an address in a stream.
constexpr std::uint64_t longest_step = 1024;
/// A core's caches feed more than its instructions can use below this.
constexpr double bytes_for_each_instruction = 1.5;

/// Innermost last.
using return_addresses = boost::container::static_vector<std::uint64_t, 2 * deepest_call + 1>;
using position = std::pair<std::uint64_t, return_addresses>;

bool is_small_step(std::uint64_t from, std::uint64_t to) {
  return std::min(to - from, from - to) <= longest_step;
}

struct round {
  std::vector<value> addresses;
  /// What decided each branch.
  std::vector<value> conditions;
  std::vector<value> state;
};

round run_round(std::span<const instruction> loop, machine& state) {
  round done;
  for (const instruction& each : loop) {
    done.addresses.push_back(each.memory ? state.of(each.memory->at) : value{});
    if (each.is == instruction::kind::branch) done.conditions.push_back(state.mix(each.reads, 0));
    state.run(each);
  }
  for (register_number number = 0; number < no_register; ++number)
    if (number != flags_register) done.state.push_back(state.registers[number]);
  for (const auto& [address, its] : state.stored) done.state.push_back(its);
  return done;
}

bool only_looks(std::span<const instruction> loop, const stopped_thread& thread,
                const round& first) {
  for (std::size_t index = 0; index < loop.size(); ++index) {
    const std::optional<memory_operand>& memory = loop[index].memory;
    if (!memory || !memory->writes || (memory->is_atomic && memory->moved != no_register)) continue;
    const value address = first.addresses[index];
    if (!address.is_known || !thread.is_local(*memory, address.number)) return false;
  }
  return true;
}

bool repeats_itself(const round& one, const round& next) {
  const auto is_same = [](value left, value right) { return left.number == right.number; };
  const auto only_counts = [](value left, value right) {
    return is_small_step(left.number, right.number);
  };
  bool watches_memory = false;
  for (std::size_t index = 0; index < one.conditions.size(); ++index) {
    const value condition = one.conditions[index];
    // This way round is shortest only since it skips an inner loop.
    if (condition.is_loaded && condition.is_preset) return false;
    watches_memory =
        watches_memory || (condition.is_loaded && is_same(condition, next.conditions[index]));
  }
  return watches_memory && std::ranges::equal(one.addresses, next.addresses, is_same) &&
         std::ranges::equal(one.state, next.state, only_counts);
}

std::vector<std::uint64_t> streams_of(std::span<const instruction> loop, const round& one,
                                      const round& next) {
  std::vector<std::uint64_t> addresses;
  double bytes = 0;
  for (std::size_t index = 0; index < loop.size(); ++index) {
    if (loop[index].is == instruction::kind::slow) return {};
    const value from = one.addresses[index];
    const value to = next.addresses[index];
    if (!from.is_known || from.number == to.number || !is_small_step(from.number, to.number))
      continue;
    addresses.push_back(from.number);
    bytes += loop[index].memory.value_or(memory_operand{}).size;
  }
  if (bytes < bytes_for_each_instruction * static_cast<double>(loop.size())) return {};
  return addresses;
}

boost::container::static_vector<position, 2> successors_of(const instruction& here,
                                                           return_addresses calls) {
  using enum instruction::kind;
  switch (here.is) {
  case branch: return {{here.next(), calls}, {here.target, calls}};
  case jump: return {{here.target, calls}};
  case call: calls.push_back(here.next()); return {{here.target, calls}};
  case back: {
    if (calls.empty()) return {};
    const std::uint64_t caller = calls.back();
    calls.pop_back();
    return {{caller, calls}};
  }
  case block:
  case system_call:
  case other: return {};
  default: return {{here.next(), calls}};
  }
}

} // namespace

std::vector<instruction> loop_around(const stopped_thread& thread) {
  struct visit {
    position at;
    std::size_t before;
    instruction decoded{};
  };
  const auto callers = thread.callers.first(std::min(thread.callers.size(), deepest_call));
  const position start{thread.instruction, {callers.rbegin(), callers.rend()}};
  std::vector<visit> visits{{start, 0}};
  visits.reserve(2 * most_tried + 1);
  std::set<position> seen;
  for (std::size_t index = 0; index < std::min(visits.size(), most_tried); ++index) {
    const std::optional<instruction> here = thread.decode(visits[index].at.first);
    if (!here) continue;
    visits[index].decoded = *here;
    for (position& next : successors_of(*here, visits[index].at.second)) {
      if (next == start) {
        std::vector<instruction> loop{*here};
        for (std::size_t at = index; at != 0;)
          loop.push_back(visits[at = visits[at].before].decoded);
        std::ranges::reverse(loop);
        return loop;
      }
      if (next.second.size() <= callers.size() + deepest_call && seen.insert(next).second)
        visits.push_back({std::move(next), index});
    }
  }
  return {};
}

loop_conduct conduct_of(std::span<const instruction> loop, const stopped_thread& thread) {
  if (loop.empty()) return {};
  machine state(thread);
  const round first = run_round(loop, state);
  // A value may take two rounds to come through from one variable to the next.
  const round second = run_round(loop, state);
  const round third = run_round(loop, state);
  const bool is_looking = only_looks(loop, thread, first);
  const bool pauses = std::ranges::count(loop, instruction::kind::pause, &instruction::is) != 0;
  return {.waits = is_looking && (pauses || repeats_itself(second, third)),
          .pauses = pauses,
          .exchanges = std::ranges::any_of(loop,
                                           [](const instruction& each) {
                                             return each.memory && each.memory->is_atomic &&
                                                    each.memory->writes;
                                           }),
          .streams = streams_of(loop, first, second)};
}

} // namespace tscope::recorder

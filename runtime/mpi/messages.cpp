#include "mpi/messages.hpp"

#include "mpi/fixed_map.hpp"
#include "support/futex_lock.hpp"

#include <mutex>

namespace tscope::mpi {
namespace {

using eventlog::only_looks;
using eventlog::with_data;

struct communicator {
  std::uint64_t id;
  membership ranks;
  std::uint64_t collectives;
};

constinit futex_lock tables_lock;
constinit fixed_map<communicator, 10> communicators;
constinit fixed_map<operation, 13> operations;
/// How many messages each channel has had, and how many communicators each group.
constinit fixed_map<std::uint32_t, 15> counts;

std::unique_lock<futex_lock> lock_tables() {
  return library.has_calls_at_once ? std::unique_lock(tables_lock) : std::unique_lock<futex_lock>();
}

/// Both the sender and the receiver are done with a message.
constexpr std::uint32_t users_of_a_message = 2;

std::uint64_t inbox_of(const communicator& its, std::uint64_t group, int rank) {
  return mixed(its.id + group, static_cast<unsigned>(rank));
}

std::uint64_t channel_of(std::uint64_t inbox, envelope from) {
  return mixed(inbox, std::uint64_t{static_cast<unsigned>(from.rank)} << 32U |
                          static_cast<unsigned>(from.tag));
}

/// A `step` of 0 only looks.
std::uint64_t next_of(std::uint64_t channel, std::uint32_t step = 1) {
  const auto lock = lock_tables();
  std::uint32_t& count = counts[channel];
  return mixed(channel, std::exchange(count, count + step));
}

envelope envelope_in(word status) {
  const int* const fields = pointer_in<const int>(status) + library.source_at;
  return {fields[0], fields[1]};
}

std::uint8_t data_if(bool is_so) {
  return is_so ? with_data : 0;
}

} // namespace

void plan_exchange(operation& into, word handle, const envelope* to, const envelope* from) {
  const auto lock = lock_tables();
  const communicator* const its = communicators.find(handle);
  if (its == nullptr) return;
  if (to != nullptr && to->rank >= 0) {
    into.their_inbox = inbox_of(*its, its->ranks.remote_group, to->rank);
    into.outbound = channel_of(into.their_inbox, {its->ranks.rank, to->tag});
  }
  if (from != nullptr && from->rank != library.no_rank) {
    into.own_inbox = inbox_of(*its, its->ranks.group, its->ranks.rank);
    into.wanted = *from;
  }
}

void plan_collective(operation& into, word handle, flow data, int root) {
  const auto lock = lock_tables();
  communicator* const its = communicators.find(handle);
  if (its == nullptr) return;
  if (its->ranks.group != its->ranks.remote_group) data = flow::loose;
  const bool is_root = root == its->ranks.rank;
  into.outbound = mixed(its->id, ++its->collectives);
  into.members = its->ranks.size;
  into.gives = data == flow::all || data == flow::to_root || (data == flow::from_root && is_root);
  into.needs = data == flow::all || data == flow::from_root || (data == flow::to_root && is_root);
}

void start(operation& its, call_notes& notes) {
  if (its.members != 0) {
    its.sent = ++its.outbound;
    notes.add({its.sent, its.members, data_if(its.gives), false, true});
    return;
  }
  if (its.their_inbox != 0) {
    its.sent = next_of(its.outbound);
    notes.add({its.sent, users_of_a_message, with_data, false, false});
  }
  if (its.own_inbox == 0) return;
  its.is_open = its.wanted.rank == library.any_source || its.wanted.tag == library.any_tag;
  if (!its.is_open) its.received = next_of(channel_of(its.own_inbox, its.wanted));
  renew(its, notes);
}

void renew(const operation& its, call_notes& notes) {
  if (its.is_open) notes.add({its.own_inbox, 0, 0, false, false});
  if (its.received != 0) notes.add({its.received, users_of_a_message, 0, false, false});
}

void finish(operation& its, word status, call_notes& notes) {
  if (its.is_cancelled && (status == 0 || was_cancelled(status))) take_back(its);
  if (its.is_open && status != 0)
    its.received = next_of(channel_of(its.own_inbox, envelope_in(status)));
  if (its.received != 0) notes.add({its.received, 0, with_data, true, false});
  if (its.sent != 0) notes.add({its.sent, 0, data_if(its.needs), true, its.members != 0});
  // The receiver may not have known from whom it would hear.
  if (its.sent != 0 && its.members == 0) notes.add({its.their_inbox, 0, only_looks, true, false});
  its.sent = its.received = 0;
  its.is_open = its.is_cancelled = false;
}

void take_back(operation& its) {
  if (its.sent != 0 && its.members == 0) next_of(its.outbound, ~0U);
  if (its.received != 0) next_of(channel_of(its.own_inbox, its.wanted), ~0U);
  its.sent = its.received = 0;
  its.is_open = false;
}

void note_probe(operation& its, word status, bool has_taken, call_notes& notes) {
  if (its.own_inbox == 0) return;
  its.wanted = envelope_in(status);
  its.received = next_of(channel_of(its.own_inbox, its.wanted), has_taken ? 1 : 0);
  notes.add({its.received, 0, with_data | only_looks, true, false});
}

/// All requests that are complete at once may have the same handle.
void keep(word handle, const operation& its, call_notes& notes) {
  if (handle == 0) return;
  operation before{};
  {
    const auto lock = lock_tables();
    before = std::exchange(operations[handle], its);
  }
  finish(before, 0, notes);
}

bool look_up(word handle, operation& into, bool removes) {
  const auto lock = lock_tables();
  const operation* const known = operations.find(handle);
  if (known == nullptr) return false;
  into = *known;
  if (removes) operations.erase(handle);
  return true;
}

void note_communicator(word handle) {
  if (handle == 0 || handle == library.no_communicator) return;
  const membership ranks = membership_in(handle);
  const std::uint64_t id = next_of(ranks.group + ranks.remote_group);
  const auto lock = lock_tables();
  communicators[handle] = {id, ranks, 0};
}

void note_copy(word copy, word handle, const operation& making) {
  const auto lock = lock_tables();
  const communicator* const its = communicators.find(handle);
  if (its == nullptr || copy == 0) return;
  const communicator fresh{making.outbound, its->ranks, 0};
  communicators[copy] = fresh;
}

void forget(word handle) {
  const auto lock = lock_tables();
  communicators.erase(handle);
}

} // namespace tscope::mpi

// Gives a message the same id on both of its sides, without adding a byte to it. MPI keeps the
// order of those with one communicator, sender, receiver and tag, so both sides count them.
// Likewise all the ranks of a communicator count its collectives, and those of a group its
// communicators.
//
// Any thread may call these.
#pragma once

#include "mpi/hooks.hpp"
#include "mpi/library.hpp"

#include <utility>

namespace tscope::mpi {

/// What is to be logged of a call, in as few pieces as can be.
class call_notes {
public:
  /// With no `caller`, the call is no wait.
  call_notes(eventlog::mpi_call call, const void* caller) : call_(call), caller_(caller) {}

  void add(const message_note& note) {
    if (count_ == notes_.size()) flush();
    notes_[count_++] = note;
  }

  /// The first time, the wait begins.
  void flush() {
    const mpi_hooks::notes all(notes_.data(), std::exchange(count_, 0));
    if (caller_ != nullptr)
      tscope_mpi_hooks_2.begin_call(call_, std::exchange(caller_, nullptr), all);
    else if (!all.empty())
      tscope_mpi_hooks_2.note_messages(all);
  }

  void end_wait() { tscope_mpi_hooks_2.end_call({notes_.data(), std::exchange(count_, 0)}); }

private:
  eventlog::mpi_call call_;
  const void* caller_;
  std::array<message_note, most_message_notes> notes_; // NOLINT(*-member-init): filled as it goes
  std::size_t count_ = 0;
};

/// Who gives data in a collective, and who needs it. In a `loose` one, that varies.
enum class flow : std::uint8_t { none, all, from_root, to_root, loose };

struct envelope {
  int rank;
  int tag;
};

/// A send, a receive, both at once, or a rank's part in a collective.
struct operation {
  /// Each rank has one for each communicator. They are 0 where it does not send, or receive.
  std::uint64_t their_inbox;
  std::uint64_t own_inbox;
  /// Where the messages are counted that it sends, or for a collective, its id before any start.
  std::uint64_t outbound;
  /// The messages that are under way, or 0.
  std::uint64_t sent;
  std::uint64_t received;
  envelope wanted;
  /// These three are of a collective.
  std::uint32_t members;
  bool gives;
  bool needs;
  bool is_persistent;
  bool is_cancelled;
  /// With a wildcard, it is under way but has no id.
  bool is_open;

  [[nodiscard]] bool needs_status() const { return is_open || is_cancelled; }
};

/// Each leaves the operation empty if the communicator is unknown, or the peer is none.
void plan_exchange(operation& into, word handle, const envelope* to, const envelope* from);
void plan_collective(operation& into, word handle, flow data, int root);

void start(operation& its, call_notes& notes);
/// A rank lets a long message through only while it is in MPI. So a wait for one posts it again.
void renew(const operation& its, call_notes& notes);
/// `status` may be 0 unless it needs one.
void finish(operation& its, word status, call_notes& notes);
/// For one that has failed, or has been cancelled.
void take_back(operation& its);
/// The same as `start` and `finish`, for a probe that has found a message. If it has `taken` that,
/// the operation is then under way.
void note_probe(operation& its, word status, bool has_taken, call_notes& notes);

/// By the handle of its request, or of a message that a probe has taken.
void keep(word handle, const operation& its, call_notes& notes);
/// False if there is none. It stays unless `removes`.
bool look_up(word handle, operation& into, bool removes);

void note_communicator(word handle);
/// A duplicate, a window or a file, which has the ranks of the communicator that it was made from.
void note_copy(word copy, word handle, const operation& making);
void forget(word handle);

} // namespace tscope::mpi

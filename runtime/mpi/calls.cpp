#include "mpi/calls.hpp"

#include "support/pages.hpp"

#include <atomic>
#include <tuple>

namespace tscope::mpi {
namespace {

/// Ends the notes of what it posts.
int make(call& its) {
  its.notes.flush();
  using function =
      int(word, word, word, word, word, word, word, word, word, word, word, word, word);
  return std::apply(reinterpret_cast<function*>(const_cast<void*>(its.target)), its.given);
}

/// A test that has found something belongs to the loop of those that did not, if there was one.
int end(call& its, int result) {
  if (!its.of->is_test) {
    its.notes.end_wait();
    return result;
  }
  its.notes.flush();
  tscope_mpi_hooks_2.note_test(its.caller);
  return result;
}

int integer_at(call& its, place index) {
  return static_cast<int>(its[index]);
}

int answer_at(call& its, place index) {
  return *pointer_in<const int>(its[index]);
}

std::size_t count_of_requests(call& its) {
  return its.of->count != none
             ? static_cast<std::size_t>(std::max(integer_at(its, its.of->count), 0))
             : 1;
}

word handle_of(call& its) {
  const shape& of = *its.of;
  if (of.handle == none) return library.world;
  return of.is_by_address ? library.handle_at(its[of.handle]) : library.handle_in(its[of.handle]);
}

operation plan(call& its, word handle) {
  const shape& of = *its.of;
  operation planned{};
  const auto envelope_at = [&](place index) {
    return index != none
               ? envelope{integer_at(its, index), integer_at(its, static_cast<place>(index + 1))}
               : envelope{};
  };
  if (of.to != none || of.from != none) {
    const envelope to = envelope_at(of.to);
    const envelope from = envelope_at(of.from);
    plan_exchange(planned, handle, of.to != none ? &to : nullptr,
                  of.from != none ? &from : nullptr);
  } else if (of.data != flow::none) {
    // With no data, nobody need wait.
    const bool is_empty = of.count != none && integer_at(its, of.count) == 0;
    plan_collective(planned, handle, is_empty ? flow::loose : of.data,
                    of.handle > 0 ? integer_at(its, static_cast<place>(of.handle - 1)) : 0);
  }
  planned.is_persistent = of.is == timing::persistent;
  return planned;
}

using status_room = std::array<word, largest_status / sizeof(word)>;

/// Only a status tells whom a wildcard has matched.
word status_for(call& its, void* room) {
  word& given = its[its.of->status];
  if (given == library.no_status) given = reinterpret_cast<word>(room);
  return given;
}

/// Room for a call's requests and statuses, of which it may have any number.
class scratch {
public:
  explicit scratch(std::size_t size) {
    if (size <= sizeof small_) return;
    large_ = spare.exchange(nullptr);
    if (large_ != nullptr && large_->size >= size) return;
    if (large_ != nullptr) direct::munmap(large_, sizeof *large_ + large_->size);
    char* const pages = map_pages(sizeof *large_ + 2 * size);
    large_ = pages != nullptr ? new (pages) head{2 * size} : nullptr;
    has_failed_ = large_ == nullptr;
  }
  scratch(const scratch&) = delete;
  scratch& operator=(const scratch&) = delete;
  ~scratch() {
    if (head* const other = large_ != nullptr ? spare.exchange(large_) : nullptr)
      direct::munmap(other, sizeof *other + other->size);
  }

  /// Null if there is no memory.
  word* words() {
    if (has_failed_) return nullptr;
    return large_ != nullptr ? reinterpret_cast<word*>(large_ + 1) : small_.data();
  }

private:
  struct head {
    std::size_t size;
  };

  static inline constinit std::atomic<head*> spare{nullptr};
  std::array<word, 80> small_; // NOLINT(*-member-init): filled as it goes
  head* large_ = nullptr;
  bool has_failed_ = false;
};

/// Calls `take(index, which)` for each request that a call has completed, of `count`. `which` is
/// the place of its status.
template <class Take> void for_each_completed(call& its, std::size_t count, Take take) {
  const shape& of = *its.of;
  const auto take_at = [&](int index, std::size_t which) {
    if (index >= 0 && std::cmp_less(index, count)) take(static_cast<std::size_t>(index), which);
  };
  if (of.flag != none && answer_at(its, of.flag) == 0) return;
  if (of.indices != none) {
    for (int which = 0; which < answer_at(its, of.index); ++which)
      take_at(pointer_in<const int>(its[of.indices])[which], static_cast<std::size_t>(which));
  } else if (of.index != none) {
    take_at(answer_at(its, of.index), 0);
  } else {
    for (std::size_t index = 0; index < count; ++index) take(index, index);
  }
}

} // namespace

int start_mpi(call& its) {
  recognise_library(its.target);
  // It has no communicator yet, but waits for all ranks.
  constexpr std::uint64_t start_of_job = 1;
  const bool is_session = its.of->copy != none;
  if (!is_session) its.notes.add({start_of_job, 0, 0, false, true});
  const int result = make(its);
  if (!is_session) its.notes.add({start_of_job, 0, 0, true, true});
  const std::optional<int> rank =
      result == 0 ? note_start(is_session ? std::optional(library.handle_at(its[its.of->copy]))
                                          : std::nullopt)
                  : std::nullopt;
  if (result == 0 && !is_session) note_communicator(library.world);
  its.notes.end_wait();
  if (rank) tscope_mpi_hooks_2.note_rank(static_cast<std::uint32_t>(*rank));
  return result;
}

int operate(call& its) {
  const shape& of = *its.of;
  const word handle = handle_of(its);
  operation planned = plan(its, handle);
  if (of.is != timing::persistent) start(planned, its.notes);
  status_room room;
  const word status =
      of.is == timing::blocking && planned.needs_status() ? status_for(its, &room) : 0;
  const int result = make(its);
  if (result != 0) {
    take_back(planned);
    return end(its, result);
  }
  if (library.handle_size == 0) return end(its, result);
  if (of.is == timing::blocking)
    finish(planned, status, its.notes);
  else
    keep(library.handle_at(its[of.request]), planned, its.notes);
  if (of.copy != none) note_copy(library.handle_at(its[of.copy]), handle, planned);
  if (of.communicator != none) note_communicator(library.handle_at(its[of.communicator]));
  if (of.is_by_address) {
    forget(handle);
    note_end_of_session(handle);
  }
  return end(its, result);
}

int probe(call& its) {
  const shape& of = *its.of;
  operation planned = plan(its, handle_of(its));
  status_room room;
  const word status = planned.own_inbox != 0 ? status_for(its, &room) : 0;
  const int result = make(its);
  if (result != 0 || status == 0 || (of.flag != none && answer_at(its, of.flag) == 0))
    return end(its, result);
  note_probe(planned, status, of.message != none, its.notes);
  if (of.message != none) keep(library.handle_at(its[of.message]), planned, its.notes);
  return end(its, result);
}

int receive_probed(call& its) {
  operation taken{};
  if (library.handle_size != 0) look_up(library.handle_at(its[its.of->message]), taken, true);
  renew(taken, its.notes);
  const int result = make(its);
  if (result == 0 && its.of->request != none && taken.received != 0)
    keep(library.handle_at(its[its.of->request]), taken, its.notes);
  else
    finish(taken, 0, its.notes);
  return end(its, result);
}

int start_requests(call& its) {
  for (std::size_t index = 0; index < count_of_requests(its) && library.handle_size != 0; ++index) {
    const word request = library.handle_at(its[its.of->request], index);
    operation known{};
    if (!look_up(request, known, true)) continue;
    start(known, its.notes);
    keep(request, known, its.notes);
  }
  return end(its, make(its));
}

/// A partitioned send gives its data only now.
int mark_ready(call& its) {
  if (operation known{};
      look_up(library.handle_in(its[its.of->request]), known, false) && known.sent != 0)
    its.notes.add({known.sent, 0, eventlog::with_data, false, false});
  return end(its, make(its));
}

int cancel_request(call& its) {
  const word request = library.handle_size != 0 ? library.handle_at(its[its.of->request]) : 0;
  if (operation known{}; look_up(request, known, true)) {
    known.is_cancelled = true;
    keep(request, known, its.notes);
  }
  return end(its, make(its));
}

int free_request(call& its) {
  if (operation known{};
      library.handle_size != 0 && look_up(library.handle_at(its[its.of->request]), known, true)) {
    // It does not wait for what it was to receive.
    if (!known.is_cancelled) known.received = 0;
    finish(known, 0, its.notes);
  }
  return end(its, make(its));
}

int complete_requests(call& its) {
  const shape& of = *its.of;
  const std::size_t count = library.handle_size != 0 ? count_of_requests(its) : 0;
  scratch room(count * (sizeof(word) + largest_status));
  // MPI overwrites those that it completes.
  word* const requests = room.words();
  if (requests == nullptr) return end(its, make(its));
  bool needs_statuses = false;
  operation known{};
  for (std::size_t index = 0; index < count; ++index) {
    requests[index] = library.handle_at(its[of.request], index);
    // For a test, that would take longer than the call.
    if (of.is_test || !look_up(requests[index], known, false)) continue;
    if (of.index == none) renew(known, its.notes);
    needs_statuses = needs_statuses || known.needs_status();
  }
  const word statuses =
      count != 0 && (needs_statuses || of.is_test) ? status_for(its, requests + count) : 0;
  const int result = make(its);
  if (result != 0) return end(its, result);
  for_each_completed(its, count, [&](std::size_t index, std::size_t which) {
    if (!look_up(requests[index], known, true)) return;
    finish(known, statuses != 0 ? statuses + which * library.status_size : 0, its.notes);
    if (known.is_persistent) keep(requests[index], known, its.notes);
  });
  return end(its, result);
}

int ask_of_requests(call& its) {
  return end(its, make(its));
}

} // namespace tscope::mpi

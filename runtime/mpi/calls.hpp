// The kinds of MPI's calls, and where each has its arguments.
#pragma once

#include "mpi/messages.hpp"

namespace tscope::mpi {

/// As many as MPI_Rget_accumulate takes.
using arguments = std::array<word, 13>;

/// Those that a call lacks are `none`.
using place = std::int8_t;
inline constexpr place none = -1;

enum class timing : std::uint8_t { blocking, nonblocking, persistent };

struct call;

struct shape {
  int (*pass_on)(call&);
  /// Of the communicator, window, file or session. With `is_by_address`, it is freed.
  place handle = none;
  bool is_by_address = false;
  timing is = timing::blocking;
  /// Each is followed by its tag.
  place to = none;
  place from = none;
  /// A collective's root comes just before its communicator.
  flow data = flow::none;
  /// Of items of data, or of requests.
  place count = none;
  place request = none;
  place status = none;
  /// What it makes: a handle with the same ranks, a communicator with others, or a message.
  place copy = none;
  place communicator = none;
  place message = none;
  /// What it says: whether it has found any, which one, or how many and then which.
  place flag = none;
  place index = none;
  place indices = none;
  /// It returns at once, and so is no wait by itself.
  bool is_test = false;
};

struct call {
  const shape* of;
  const void* target;
  const void* caller;
  arguments given;
  call_notes notes;

  [[nodiscard]] word& operator[](place index) { return given[static_cast<std::size_t>(index)]; }
};

int start_mpi(call& its);
/// A transfer, a collective, or any other that only waits.
int operate(call& its);
int probe(call& its);
int receive_probed(call& its);
int start_requests(call& its);
int mark_ready(call& its);
int cancel_request(call& its);
int free_request(call& its);
int complete_requests(call& its);
/// It does not free them.
int ask_of_requests(call& its);

} // namespace tscope::mpi

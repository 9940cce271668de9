// What differs between MPI's libraries, and the few questions that we ask of them. That needs none
// of their headers, since every argument is an integer or a pointer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace tscope::mpi {

using word = unsigned long;

template <class Type> Type* pointer_in(word argument) {
  return reinterpret_cast<Type*>(argument); // NOLINT(performance-no-int-to-ptr)
}

struct interface {
  /// 0 for a library that we do not know, whose calls are only waits.
  std::size_t handle_size = 0;
  std::size_t status_size = 0;
  /// Among the ints of a status. The tag follows.
  std::size_t source_at = 0;
  word no_status = 0;
  int any_source = 0;
  int any_tag = 0;
  int no_rank = 0;
  word world = 0;
  word no_communicator = 0;
  int thread_multiple = 3;
  /// If not, its threads take turns at MPI.
  bool has_calls_at_once = true;

  /// The upper half of a register that holds an int is undefined.
  [[nodiscard]] word handle_in(word argument) const {
    return handle_size == sizeof(word) ? argument : static_cast<std::uint32_t>(argument);
  }
  /// Of an array, or 0 if that is null.
  [[nodiscard]] word handle_at(word array, std::size_t index = 0) const {
    if (array == 0) return 0;
    return handle_size == sizeof(word) ? pointer_in<word>(array)[index]
                                       : pointer_in<std::uint32_t>(array)[index];
  }
};

inline constexpr std::size_t largest_status = 32;

extern constinit interface library;

/// Before MPI starts. `function` is any of its own.
void recognise_library(const void* function);

/// Once it has started, by the world model or with this session. Gives the process's rank.
std::optional<int> note_start(std::optional<word> session);
void note_end_of_session(word session);

struct membership {
  /// The same in every process for the same ranks: its own group, and those that it talks to.
  std::uint64_t group = 0;
  std::uint64_t remote_group = 0;
  int rank = 0;
  std::uint32_t size = 0;
};

/// For a communicator that is valid.
membership membership_in(word communicator);
bool was_cancelled(word status);

} // namespace tscope::mpi

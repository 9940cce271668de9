#pragma once

#include <cstddef>
#include <cstdint>

namespace tscope {

/// An `mpi_post` or an `mpi_done`.
struct message_note {
  std::uint64_t id;
  std::uint32_t users;
  std::uint8_t flags;
  bool is_done;
  /// In a log that folds, only a collective's are kept, since they keep their call from folding.
  bool is_of_collective;
};

/// As many as one call to the tracer takes.
inline constexpr std::size_t most_message_notes = 4;

} // namespace tscope

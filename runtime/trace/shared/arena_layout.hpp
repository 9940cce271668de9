// What is where in the memory that a process shares with its recorder. See session/arena.hpp.
#pragma once

#include "support/pages.hpp"
#include "trace/shared/names.hpp"
#include "trace/shared/shared_state.hpp"

namespace tscope::trace {

/// A thread claims it, fills it in, and takes the answer. All seq_cst.
struct snapshot_request {
  enum class state : std::uint8_t { none, claimed, made, written, failed, abandoned };

  futex_word progress;             ///< a `state`
  std::array<char, PATH_MAX> path; ///< empty for a numbered one

  /// False if it was in another state.
  bool move(state from, state to) {
    auto expected = static_cast<std::uint32_t>(from);
    return progress.compare_exchange_strong(expected, static_cast<std::uint32_t>(to));
  }
};

/// It follows the process's state.
struct arena_header {
  snapshot_request snapshot;
  shared_definitions definitions;
};

inline constexpr std::size_t channels_offset =
    (sizeof(arena_header) / largest_page + 2) * largest_page;

inline std::size_t channel_size(const settings& wanted) {
  return whole_pages(channel::size_with_chunks(wanted));
}

inline std::size_t offset_of_channel(std::size_t number, const settings& wanted) {
  return channels_offset + number * channel_size(wanted);
}

/// Maps a channel of the arena that starts at `arena`, with no descriptor. `place` may be null, for
/// anywhere. Null on failure.
inline channel* map_channel(char* arena, std::uint16_t number, const settings& wanted,
                            void* place) {
  // An old size of zero makes a second mapping of the same file. Of that, only the end is kept.
  const std::size_t offset = offset_of_channel(number, wanted);
  const std::size_t size = channel_size(wanted);
  void* const copy = direct::mremap(arena, 0, offset + size, MREMAP_MAYMOVE);
  if (copy == MAP_FAILED) return nullptr;
  void* kept = static_cast<char*>(copy) + offset;
  if (place != nullptr)
    kept = direct::mremap(kept, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, place);
  direct::munmap(copy, kept != MAP_FAILED ? offset : offset + size);
  return kept != MAP_FAILED ? static_cast<channel*>(kept) : nullptr;
}

} // namespace tscope::trace

// The memory that a traced process shares with its recorder: one nameless file, which holds the
// shared state, an `arena_header`, and a channel for each engine number. Pages cost nothing until
// used.
//
// The process maps the shared state and the channels over the places where they would otherwise be,
// so an event costs the same either way.
#pragma once

#include "trace/output/log_file.hpp"
#include "trace/shared/names.hpp"
#include "trace/shared/shared_state.hpp"

namespace tscope::trace {

enum class recorder_state : std::uint8_t { starting, opening, serving, failed };

/// A thread claims it, fills it in, and takes the answer. All seq_cst.
struct snapshot_request {
  enum class state : std::uint8_t { none, claimed, made, written, failed, abandoned };

  futex_word progress; ///< a `state`
  path_text path;      ///< empty for a numbered one

  /// False if it was in another state.
  bool move(state from, state to) {
    auto expected = static_cast<std::uint32_t>(from);
    return progress.compare_exchange_strong(expected, static_cast<std::uint32_t>(to));
  }
};

struct arena_header {
  futex_word state; ///< a `recorder_state`
  log_file claimed;
  snapshot_request snapshot;
  shared_definitions definitions;
};

/// For the traced process. Gives a descriptor of the file, or -1 with `errno` set. The file stays
/// locked for as long as the process maps it, which tells the recorder of an `exec`.
int create_arena();

/// For the recorder: maps the shared state in its place, and the header anywhere. The descriptor
/// must stay open.
bool join_arena(int descriptor);

/// For the recorder: enters in `channels` those that engines have made. False with `errno` set
/// if one cannot be mapped.
bool find_channels();

arena_header& header_of_arena();

bool is_state_shared();

/// Maps the arena's channel at `place`, which starts a page. With no arena it does nothing.
bool share_channel(std::uint16_t number, void* place);

/// For a forked child, in this order: its own copy of the shared state, blank memory for a channel
/// that it keeps, and an end to the parent's arena.
void unshare_state();
void unshare_channel(void* place);
void forget_arena();

} // namespace tscope::trace

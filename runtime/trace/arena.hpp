// The memory that a traced process shares with its recorder: one nameless file, which holds the
// board, an `arena_header`, and a channel for each engine number. Pages cost nothing until used.
//
// The process maps the board and the channels over the places where they would otherwise be, so an
// event costs the same either way.
#pragma once

#include "board.hpp"
#include "log_file.hpp"
#include "names.hpp"

namespace tscope::trace {

enum class recorder_state : std::uint8_t { starting, opening, serving, failed };

struct alignas(largest_page) arena_header {
  futex_word state; ///< a `recorder_state`
  log_file claimed;
  shared_definitions definitions;
};

/// For the traced process. Gives a descriptor of the file, or -1 with `errno` set. The file stays
/// locked for as long as the process maps it, which tells the recorder of an `exec`.
int create_arena();

/// For the recorder: maps the board in its place, and the header anywhere. The descriptor must stay
/// open.
bool join_arena(int descriptor);

/// For the recorder: enters in `channels` those that engines have made. False with `errno` set
/// if one cannot be mapped.
bool find_channels();

arena_header& header_of_arena();

bool is_board_shared();

/// Maps the arena's channel at `place`, which starts a page. With no arena it does nothing.
bool share_channel(std::uint16_t number, void* place);

/// For a forked child, in this order: its own copy of the board, blank memory for a channel that it
/// keeps, and an end to the parent's arena.
void unshare_board();
void unshare_channel(void* place);
void forget_arena();

} // namespace tscope::trace

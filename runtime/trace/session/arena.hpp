// The memory that a traced process shares with its recorder: one nameless file, which holds its
// `process_state`, an `arena_header`, and a channel for each engine number. Pages cost nothing
// until used. No process can reach another's arena.
//
// The process maps its state, the job's and its channels over the places where they would otherwise
// be, so an event costs the same either way.
#pragma once

#include "support/recorder_link.hpp"
#include "trace/shared/arena_layout.hpp"

namespace tscope::trace {

/// Maps the job's state, makes an arena, and hands that to the recorder, with no wait for it. The
/// result is an error number, or 0. After a failure, nothing is shared.
int join_recorder(const recorder_address& recorder);

/// For a log that the process writes itself. No other thread may write to the job's state.
bool make_job_state_private();

arena_header& header_of_arena();
bool is_state_shared();

/// Maps the arena's channel at `place`, which starts a page. With no arena it does nothing.
bool share_channel(std::uint16_t number, void* place);

/// For a forked child, in this order: its own copy of the process's state, blank memory for a
/// channel that it keeps, and an end to the parent's arena.
void unshare_state();
void unshare_channel(void* place);
void forget_arena();

} // namespace tscope::trace

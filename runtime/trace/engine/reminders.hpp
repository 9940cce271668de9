// A ring forgets the events that opened what is still open. So in a flight recorder an engine says
// again, at the start of each chunk and at each run, what a snapshot will need to know.
//
// A context that has a label or open scopes keeps them in a note while it does not run, and stays
// off the fast paths of a run and a stop.
#pragma once

#include "trace/engine/writer.hpp"

namespace tscope::trace {

/// The most that the reminders of one call add to it, with those of a new chunk.
inline constexpr std::uint32_t reminders_room = 3072;

/// For `current`, just before it leaves the engine, and just after it has come.
void put_scopes_aside(engine& self);
void take_scopes_up(engine& self);

/// The label has just been logged.
void note_label(const engine& self, context_state& context, std::string_view label);

/// For a context that has ended.
void drop_note(context_state& context);

/// After the run of `current`.
void remind_of_context(engine& self, writer& out);

/// Opens a chunk with all that the log has open on this engine.
void remind_of_engine(engine& self, writer& out);

} // namespace tscope::trace

// A process may have several copies of the tracer. The loader binds every call to the first that it
// finds, and the others lie idle: so ours does in a program that links libtscope itself. These are
// the copies that cannot be bound so.
#pragma once

namespace tscope::adapters {

/// Whether an object has the static library, and keeps it to itself.
bool has_private_tracer();

/// Warns if `code` is in a libtscope whose scheduler calls its own tracer, though another is in
/// use.
void check_libtscope_at(const void* code);

} // namespace tscope::adapters

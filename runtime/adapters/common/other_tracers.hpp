// A process may have several copies of the tracer. The loader binds every call to the first that it
// finds, and the others lie idle: so ours does in a program that links libtscope itself. A static
// copy that an object keeps to itself cannot be bound so.
#pragma once

namespace tscope::adapters {

/// Whether an object has the static library, and keeps it to itself.
bool has_private_tracer();

} // namespace tscope::adapters

// What the adapters need of the tracer beyond trace.h. With the tracer of the first release in
// front, these reach one that has no log, and do nothing.
#pragma once

#include <tscope/trace.h>

#include <cstdint>

extern "C" {

/// Notes that the thread enters a call that may block, at the cost of reading the clock. `cause` is
/// a stop's status times 256, plus its detail. A later call replaces the note.
TSCOPE_API_ void tscope_call_begin(tscope_site site, std::uint32_t cause) noexcept;

/// Whether the call has lasted. If so, the note stays until `tscope_call_log`. Like the above, it
/// survives a cancellation at any instruction.
TSCOPE_API_ bool tscope_call_end() noexcept;
TSCOPE_API_ void tscope_call_log() noexcept;

/// The program has installed a seccomp filter, so its threads make no call that they can do
/// without.
TSCOPE_API_ void tscope_confine() noexcept;
}

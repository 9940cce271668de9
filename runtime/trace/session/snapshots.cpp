#include "trace/session/snapshots.hpp"

#include "support/log_path.hpp"
#include "support/warn.hpp"
#include "trace/session/arena.hpp"
#include "trace/session/flusher.hpp"

namespace tscope::trace {
namespace {

using state = snapshot_request::state;

/// Calls `is_done` whenever the request has moved on. False if the recorder stalls or ends first.
template <class Condition> bool await(snapshot_request& request, Condition is_done) {
  for (stall_timeout waiting;;) {
    const std::uint32_t seen = request.progress;
    if (is_done()) return true;
    if (!tracer.is_open() || waiting.is_over()) return false;
    shared_futex_wait_for(request.progress, seen, stall_timeout::step);
  }
}

} // namespace

bool request_snapshot(const char* path) {
  const host_guard guard;
  if (!tracer.is_open() || !tracer.is_ring) {
    static constinit std::atomic<bool> warned{false};
    if (!warned.exchange(true))
      warn("there is no snapshot to take; it needs an open log with TSCOPE_ON_FULL=overwrite");
    return false;
  }
  // A handler's snapshot would wait for this one.
  const signal_block blocked;
  snapshot_request& request = header_of_arena().snapshot;
  if (!await(request, [&] { return request.move(state::none, state::claimed); })) return false;
  const path_text wanted = path != nullptr && *path != '\0' ? expand_log_path(path) : path_text();
  request.path[wanted.view().copy(request.path.data(), request.path.size() - 1)] = '\0';
  request.move(state::claimed, state::made);
  wake_flusher();

  bool is_written = false;
  const bool is_answered = await(request, [&] {
    is_written = request.move(state::written, state::none);
    return is_written || request.move(state::failed, state::none);
  });
  // The recorder then frees it, whenever it gets so far.
  if (!is_answered && !request.move(state::made, state::abandoned))
    request.progress = static_cast<std::uint32_t>(state::none);
  shared_futex_wake_all(&request.progress);
  return is_written;
}

} // namespace tscope::trace

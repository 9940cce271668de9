#include "trace/engine/record.hpp"

using namespace tscope::trace;

namespace {

/// Logs an event after the future was created or set, and gives `body` its time.
template <tscope::eventlog::literal Name, bool FollowsSet, class Body>
void record_future(const tscope_future* handle, Body body) {
  if (handle == nullptr) return;
  record(TSCOPE_CLASS_SPARKS, [=](engine&, auto& out) {
    const future_state& future = *state_in<const future_state>(handle);
    if (!out.knows(future.log)) return;
    out.after(FollowsSet ? future.set_at : future.created_at);
    out.template put<Name>(future.id);
    body(out.time());
  });
}

constexpr auto nothing_more = [](std::uint64_t /*time*/) {};

} // namespace

void tscope_future_create(tscope_future* handle, tscope_site site) noexcept {
  if (handle == nullptr) return;
  handle->opaque[0] = 0;
  record(TSCOPE_CLASS_SPARKS, [=](engine& self, auto& out) {
    *state_in<future_state>(handle) = {
        .log = out.log(), .id = ++self.last_id, .created_at = out.time(), .set_at = out.time()};
    out.template put<"future_create">(self.last_id, site);
  });
}

void tscope_future_set(tscope_future* handle) noexcept {
  record_future<"future_set", false>(handle, [handle](std::uint64_t time) {
    future_state& future = *state_in<future_state>(handle);
    future.set_at = std::max(future.set_at, time);
  });
}

void tscope_future_read(const tscope_future* handle) noexcept {
  record_future<"future_read", true>(handle, nothing_more);
}

void tscope_future_wait(const tscope_future* handle) noexcept {
  record_future<"future_wait", false>(handle, nothing_more);
}

void tscope_future_resume(const tscope_future* handle) noexcept {
  record_future<"future_resume", true>(handle, nothing_more);
}

void tscope_future_end(tscope_future* handle) noexcept {
  record_future<"future_end", true>(handle,
                                    [handle](std::uint64_t /*time*/) { handle->opaque[0] = 0; });
}

#include "support/adapter_calls.hpp"
#include "trace/engine/context_switch.hpp"
#include "trace/engine/record.hpp"

#include <utility>

using namespace tscope::trace;

namespace {

using tscope::eventlog::stop_detail;
using tscope::eventlog::stop_status;

constexpr auto causes = std::to_array<stop_cause>({
    {stop_status::yield},
    {stop_status::blocked},
    {stop_status::finished},
    {stop_status::blocked, stop_detail::join},
    {stop_status::blocked, stop_detail::future},
    {stop_status::blocked, stop_detail::lock},
    {stop_status::sleep},
    {stop_status::read},
    {stop_status::write},
    {stop_status::foreign_call},
    {stop_status::heap_overflow},
    {stop_status::stack_overflow},
    {stop_status::blocked, stop_detail::condition},
    {stop_status::blocked, stop_detail::rwlock},
    {stop_status::blocked, stop_detail::semaphore},
    {stop_status::blocked, stop_detail::barrier},
    {stop_status::blocked, stop_detail::futex},
    {stop_status::read, stop_detail::poll},
    {stop_status::blocked, stop_detail::spin_lock},
    {stop_status::blocked, stop_detail::idle},
    {stop_status::blocked, stop_detail::other_lock},
    {stop_status::blocked, stop_detail::read_lock},
});
static_assert(causes.size() == TSCOPE_STOP_READ_LOCK + 1);

stop_cause cause_of(tscope_stop_reason reason) {
  const auto index = static_cast<std::size_t>(reason);
  return causes[index < causes.size() ? index : std::size_t{TSCOPE_STOP_BLOCKED}];
}

constexpr context_phase phase_after(stop_cause cause) {
  return cause.status == stop_status::finished ? context_phase::finished : context_phase::stopped;
}

/// A reason as the fast path uses it.
struct alignas(8) encoded_stop {
  std::array<char, 6> status_and_detail; ///< as in the event
  context_phase phase;
};

constexpr auto encoded_stops = [] {
  std::array<encoded_stop, causes.size()> table{};
  for (std::size_t reason = 0; reason < causes.size(); ++reason) {
    table[reason].status_and_detail[1] = static_cast<char>(causes[reason].status);
    table[reason].status_and_detail[5] = static_cast<char>(causes[reason].detail);
    table[reason].phase = phase_after(causes[reason]);
  }
  return table;
}();
static_assert(tscope::eventlog::size_of<"context_stop"> ==
              tscope::eventlog::size_of<"context_run"> + sizeof encoded_stop::status_and_detail);

/// With its context left in, the mark passes only if none is running.
[[gnu::always_inline]] inline bool can_resume(const engine& self, mark state,
                                              const context_state& context) {
  return state.bits <= self.quick_mark &&
         std::memcmp(&context.place, &self.settled_here, sizeof(context_place)) == 0;
}

[[gnu::always_inline]] inline void resume_quickly(engine& self, writer& out,
                                                  const context_state& context) {
  self.current.set_identity(context.identity());
  self.current.copy_state_from(context);
  const std::uint32_t number = self.current.number;
  out.prefetch();
  out.put<"context_run">(number);
  out.state().bits += std::uint64_t{number} << 32U;
}

[[gnu::noinline]] void run_any(context_state* context) {
  record(TSCOPE_CLASS_SCHED,
         [context](engine& self, auto& out) { switch_to(self, out, *context, false); });
}

[[gnu::noinline]] void stop_any(context_state* context, tscope_stop_reason reason) {
  record(TSCOPE_CLASS_SCHED, [context, cause = cause_of(reason)](engine& self, auto& out) {
    if (!runs_here(self, *context)) return;
    log_stop(self, out, cause);
    leave_guest(self, *context);
    context->place.phase = phase_after(cause);
    if (context->has_note && context->place.phase == context_phase::finished) drop_note(*context);
    return_to_thread(self, out);
  });
}

/// Logs an event about a context that waits to run.
template <class Body> void record_about_stopped(tscope_context* handle, Body body) {
  if (handle == nullptr) return;
  record_slowly(TSCOPE_CLASS_SCHED, [=](engine& self, auto& out) {
    context_state& context = *state_in<context_state>(handle);
    if (!context.is_numbered() || context.place.phase != context_phase::stopped) return;
    introduce(self, out, context);
    body(out, context);
    context.time = std::max(context.time, out.time());
    if (context.place.home != self.number) context.place.history = context_history::touched;
  });
}

} // namespace

tscope_context tscope_context_create() noexcept {
  tscope_context handle{};
  record(TSCOPE_CLASS_SCHED, [&](engine& self, auto& out) {
    context_state& context = *state_in<context_state>(&handle) = self.new_context();
    if (context.number == 0) return;
    if constexpr (std::remove_reference_t<decltype(out)>::logs)
      introduce(self, out, context);
    else
      out.template put<"context_create">(context.number);
  });
  return handle;
}

void tscope_context_run(tscope_context* handle) noexcept {
  if (handle == nullptr) [[unlikely]]
    return;
  auto* context = state_in<context_state>(handle);
  const auto resumes_here = [context](const engine& self, mark state)
                                TSCOPE_INLINE { return can_resume(self, state, *context); };
  const auto resume = [context](engine& self, writer& out) TSCOPE_INLINE {
    resume_quickly(self, out, *context);
    context->place.phase = context_phase::running;
  };
  if (!try_record(resumes_here, resume)) [[unlikely]]
    run_any(context);
}

void tscope_context_stop(tscope_context* handle, tscope_stop_reason reason) noexcept {
  if (handle == nullptr) [[unlikely]]
    return;
  auto* context = state_in<context_state>(handle);
  std::uint32_t number = 0;
  // With this context taken out, the mark passes only if that is the one running.
  const auto leaves_idle = [&](const engine& self, mark& state) TSCOPE_INLINE {
    if (context->identity() != self.current.identity() || self.thread.scope_depth != 0)
      return false;
    number = context->number;
    state.bits -= std::uint64_t{number} << 32U;
    return state.bits <= self.quick_mark &&
           std::memcmp(&self.current.place, &self.settled_here, sizeof(context_place)) == 0;
  };
  const auto stop = [&](engine& self, writer& out) TSCOPE_INLINE {
    context->time = out.time();
    context->copy_state_from(self.current);
    self.current.scope_depth = engine::no_context;
    out.put_encoded([&](char* at, std::uint64_t time) TSCOPE_INLINE {
      at = tscope::eventlog::store<4>(tscope::eventlog::encode_prefix<"context_stop">(at, time),
                                      number);
      // Bytes above the mark are nobody's, so this can be one whole move.
      const encoded_stop& why = encoded_stops[static_cast<std::uint32_t>(reason)];
      std::memcpy(at, &why, sizeof why);
      context->place.phase = why.phase;
      return at + why.status_and_detail.size();
    });
  };
  if (static_cast<std::uint32_t>(reason) >= encoded_stops.size() || !try_record(leaves_idle, stop))
      [[unlikely]]
    stop_any(context, reason);
}

void tscope_context_runnable(tscope_context* handle) noexcept {
  record_about_stopped(handle, [](auto& out, const context_state& context) {
    out.template put<"context_runnable">(context.number);
  });
}

void tscope_context_wake(tscope_context* handle) noexcept {
  record_about_stopped(handle, [](auto& out, const context_state& context) {
    out.template put<"context_wake">(context.number, context.place.home);
  });
}

void tscope_context_migrate(tscope_context* handle, int engine) noexcept {
  if (engine < 0 || std::cmp_greater_equal(engine, max_engines)) return;
  record_about_stopped(handle, [engine]<class Out>(Out& out, context_state& context) {
    out.template put<"context_migrate">(context.number, engine);
    if (!Out::logs) return;
    context.place.home = static_cast<std::uint16_t>(engine);
    context.place.history = context_history::touched;
  });
}

void tscope_context_release(tscope_context* handle) noexcept {
  if (handle == nullptr) return;
  record(TSCOPE_CLASS_SCHED, [handle](engine&, auto& out) {
    context_state& context = *state_in<context_state>(handle);
    if (!context.is_numbered() || context.place.phase == context_phase::running) return;
    if (out.knows(context.place.log)) {
      out.after(context.time);
      out.template put<"context_release">(context.number);
    }
    if (context.has_note) drop_note(context);
    context = {};
  });
}

void tscope_context_label(tscope_context* handle, const char* label) noexcept {
  if (handle == nullptr) return;
  record_text(TSCOPE_CLASS_SCHED, text_or_null(label), sizeof(std::uint32_t),
              [handle, label](engine& self, auto& out, const auto& text) {
                context_state& given = *state_in<context_state>(handle);
                context_state& context = runs_here(self, given) ? self.current : given;
                if (!context.is_numbered() || context.place.phase == context_phase::finished)
                  return;
                if (context.place.phase == context_phase::running && context.place.log != self.log)
                  return;
                // The fast path of a run leaves the time in `current` as another context had it.
                if (&context != &self.current || context.place.log != self.log)
                  introduce(self, out, context);
                out.template put<"context_label">(context.number, text);
                // A copy of a context that runs elsewhere cannot keep a note.
                if (self.is_ring && context.place.phase == context_phase::stopped)
                  note_label(self, context, text_or_null(label));
                if (context.place.phase == context_phase::stopped &&
                    context.place.home != self.number) {
                  context.place.history = context_history::touched;
                  context.time = std::max(context.time, out.time());
                }
              });
}

namespace {

template <class Out>
[[gnu::always_inline]] inline void block_thread(engine& self, Out& out, stop_cause cause,
                                                tscope_site site, tscope_context& blocked) {
  if (site != 0 && shows_run(self)) out.template put<"wait_site">(site);
  log_stop(self, out, cause);
  context_state& left = *state_in<context_state>(&blocked);
  if (self.runs_guest()) {
    leave_guest(self, left);
  } else {
    self.become_idle();
    left = {.place = {}, .is_thread = true};
  }
  ++self.thread_blocks;
}

template <class Out>
[[gnu::always_inline]] inline void put_messages(const engine& self, Out& out,
                                                std::span<const tscope::message_note> notes,
                                                bool has_waited = true) {
  if (!self.records(TSCOPE_CLASS_SPARKS)) return;
  for (const tscope::message_note& each : notes) {
    if ((self.logged_grain != 0 && !each.is_of_collective) ||
        (!has_waited && each.flags == tscope::eventlog::only_looks))
      continue;
    if (each.is_done)
      out.template put<"mpi_done">(each.id, each.flags);
    else
      out.template put<"mpi_post">(each.id, each.users, each.flags);
  }
}

/// `before(engine, writer)` may log more. False if it has done nothing.
template <class Before>
[[gnu::always_inline]] inline bool unblock_quickly(context_state* context, Before before) {
  const auto resumes_here = [context](const engine& self, mark state) TSCOPE_INLINE {
    return self.thread_blocks != 0 && can_resume(self, state, *context);
  };
  return try_record(resumes_here, [=](engine& self, writer& out) TSCOPE_INLINE {
    before(self, out);
    --self.thread_blocks;
    resume_quickly(self, out, *context);
    *context = {};
  });
}

[[gnu::noinline]] void unblock_any(context_state* blocked) {
  record(TSCOPE_CLASS_SCHED, [blocked](engine& self, auto& out) {
    context_state context = std::exchange(*blocked, {});
    if (self.thread_blocks == 0 || (!context.is_numbered() && !context.is_thread)) return;
    --self.thread_blocks;
    if (context.is_numbered())
      switch_to(self, out, context, false);
    else if (self.is_idle())
      return_to_thread(self, out);
  });
}

} // namespace

tscope_context tscope_thread_block(tscope_stop_reason reason, tscope_site site) noexcept {
  tscope_context blocked{};
  record(TSCOPE_CLASS_SCHED, [&](engine& self, auto& out) {
    block_thread(self, out, cause_of(reason == TSCOPE_STOP_FINISHED ? TSCOPE_STOP_BLOCKED : reason),
                 site, blocked);
  });
  return blocked;
}

tscope_context tscope::for_adapters::block_in_mpi(std::uint8_t call, tscope_site site,
                                                  std::span<const message_note> notes) {
  tscope_context blocked{};
  record(TSCOPE_CLASS_SCHED, [&](engine& self, auto& out) TSCOPE_INLINE {
    block_thread(
        self, out,
        {stop_status::foreign_call, static_cast<stop_detail>(eventlog::first_mpi_detail + call)},
        site, blocked);
    put_messages(self, out, notes);
  });
  return blocked;
}

void tscope::for_adapters::note_messages(std::span<const message_note> notes) {
  record(TSCOPE_CLASS_SCHED, [notes](engine& self, auto& out) { put_messages(self, out, notes); });
}

void tscope::for_adapters::unblock_from_mpi(tscope_context* blocked,
                                            std::span<const message_note> notes) {
  auto* context = state_in<context_state>(blocked);
  if (unblock_quickly(context, [=](engine& self, writer& out) TSCOPE_INLINE {
        // To look for a post is of use only after a wait.
        constexpr std::uint64_t longer_than_a_call = 2000;
        put_messages(self, out, notes, out.time() > context->time + longer_than_a_call);
      }))
    return;
  note_messages(notes);
  unblock_any(context);
}

void tscope::for_adapters::note_rank(std::uint32_t rank) {
  record_slowly(TSCOPE_CLASS_SCHED, [rank](engine& self, auto& out) {
    if (shows_run(self)) out.template put<"mpi_rank">(self.current.number, rank);
  });
}

void tscope_thread_unblock(tscope_context* blocked) noexcept {
  if (blocked == nullptr) return;
  auto* context = state_in<context_state>(blocked);
  if (!unblock_quickly(context, [](engine&, writer&) {})) unblock_any(context);
}

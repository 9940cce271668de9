#include "trace/engine/context_switch.hpp"
#include "trace/engine/record.hpp"

#include <utility>

using namespace tscope::trace;

namespace {

using tscope::eventlog::stop_detail;
using tscope::eventlog::stop_status;

stop_cause cause_of(tscope_stop_reason reason) {
  static constexpr auto causes = std::to_array<stop_cause>({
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
  });
  static_assert(causes.size() == TSCOPE_STOP_POLL + 1);
  const auto index = static_cast<std::size_t>(reason);
  return causes[index < causes.size() ? index : std::size_t{TSCOPE_STOP_BLOCKED}];
}

context_phase phase_after(stop_cause cause) {
  return cause.status == stop_status::finished ? context_phase::finished : context_phase::stopped;
}

/// Logs an event about a context that waits to run.
template <class Body> void record_about_stopped(tscope_context* handle, Body body) {
  if (handle == nullptr) return;
  record_slowly(TSCOPE_CLASS_SCHED, [=](engine& self, auto& out) {
    context_state& context = *state_in<context_state>(handle);
    if (!context.is_numbered() || context.phase != context_phase::stopped) return;
    introduce(self, out, context);
    body(out, context);
    context.time = std::max(context.time, out.time());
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
  if (handle == nullptr) return;
  auto* context = state_in<context_state>(handle);
  const auto resumes_here = [context](const engine& self) {
    return context->log == self.log && context->phase == context_phase::stopped &&
           context->home == self.number && context->last_engine == self.number &&
           self.current == nullptr && !self.in_gc;
  };
  const auto resume = [context](engine& self, writer& out) {
    self.guest = *context;
    self.current = &self.guest;
    context->phase = context_phase::running;
    out.after(context->time);
    put_run(out, context->number);
  };
  if (try_record(engine::longest_call, resumes_here, resume)) return;
  record_slowly(TSCOPE_CLASS_SCHED,
                [context](engine& self, auto& out) { switch_to(self, out, *context, false); });
}

void tscope_context_stop(tscope_context* handle, tscope_stop_reason reason) noexcept {
  if (handle == nullptr) return;
  auto* context = state_in<context_state>(handle);
  const stop_cause cause = cause_of(reason);
  const auto leaves_idle = [context](const engine& self) {
    return runs_here(self, *context) && context->log == self.log && !self.in_gc &&
           self.thread.scope_depth == 0;
  };
  const auto stop = [=](engine& self, writer& out) {
    put_stop(out, context->number, cause);
    context->home = context->last_engine = self.number;
    context->time = out.time();
    context->scope_depth = self.guest.scope_depth;
    context->phase = phase_after(cause);
    self.current = nullptr;
  };
  if (try_record(engine::longest_call, leaves_idle, stop)) return;
  record_slowly(TSCOPE_CLASS_SCHED, [=](engine& self, auto& out) {
    if (!runs_here(self, *context)) return;
    log_stop(self, out, cause);
    *context = self.guest;
    context->phase = phase_after(cause);
    return_to_thread(self, out);
  });
}

void tscope_context_runnable(tscope_context* handle) noexcept {
  record_about_stopped(handle, [](auto& out, const context_state& context) {
    out.template put<"context_runnable">(context.number);
  });
}

void tscope_context_wake(tscope_context* handle) noexcept {
  record_about_stopped(handle, [](auto& out, const context_state& context) {
    out.template put<"context_wake">(context.number, context.home);
  });
}

void tscope_context_migrate(tscope_context* handle, int engine) noexcept {
  if (engine < 0 || std::cmp_greater_equal(engine, max_engines)) return;
  record_about_stopped(handle, [engine]<class Out>(Out& out, context_state& context) {
    out.template put<"context_migrate">(context.number, engine);
    if (Out::logs) context.home = static_cast<std::uint16_t>(engine);
  });
}

void tscope_context_release(tscope_context* handle) noexcept {
  if (handle == nullptr) return;
  record(TSCOPE_CLASS_SCHED, [handle](engine&, auto& out) {
    context_state& context = *state_in<context_state>(handle);
    if (!context.is_numbered() || context.phase == context_phase::running) return;
    if (out.knows(context.log)) {
      out.after(context.time);
      out.template put<"context_release">(context.number);
    }
    context = {};
  });
}

void tscope_context_label(tscope_context* handle, const char* label) noexcept {
  if (handle == nullptr) return;
  record_text(TSCOPE_CLASS_SCHED, text_or_null(label), sizeof(std::uint32_t),
              [handle](engine& self, auto& out, const auto& text) {
                context_state& given = *state_in<context_state>(handle);
                context_state& context = runs_here(self, given) ? self.guest : given;
                if (!context.is_numbered() || context.phase == context_phase::finished) return;
                if (context.phase == context_phase::running && context.log != self.log) return;
                introduce(self, out, context);
                out.template put<"context_label">(context.number, text);
              });
}

tscope_context tscope_thread_block(tscope_stop_reason reason, tscope_site site) noexcept {
  tscope_context blocked{};
  record(TSCOPE_CLASS_SCHED, [&](engine& self, auto& out) {
    if (site != 0 && shows_run(self)) out.template put<"wait_site">(site);
    log_stop(self, out, cause_of(reason == TSCOPE_STOP_FINISHED ? TSCOPE_STOP_BLOCKED : reason));
    *state_in<context_state>(&blocked) =
        self.current == &self.guest ? self.guest : context_state{.is_thread = true};
    self.current = nullptr;
    ++self.thread_blocks;
  });
  return blocked;
}

void tscope_thread_unblock(tscope_context* blocked) noexcept {
  if (blocked == nullptr) return;
  record(TSCOPE_CLASS_SCHED, [blocked](engine& self, auto& out) {
    context_state context = std::exchange(*state_in<context_state>(blocked), {});
    if (self.thread_blocks == 0 || (!context.is_numbered() && !context.is_thread)) return;
    --self.thread_blocks;
    if (context.is_numbered())
      switch_to(self, out, context, false);
    else if (self.current == nullptr)
      return_to_thread(self, out);
  });
}

// Scopes. Each end has three ways: inside another scope, as the outermost one, and the
// general one.
#include "trace/engine/record.hpp"
#include "trace/engine/runs.hpp"

using namespace tscope::trace;

namespace {

std::uint16_t depth_field(std::uint32_t depth) {
  return static_cast<std::uint16_t>(std::min(depth, 0xffffU));
}

[[gnu::noinline]] void begin_any(tscope_site site) {
  record(TSCOPE_CLASS_SCOPES, [site](engine& self, auto& out) {
    if (self.is_idle()) {
      if (!self.records(TSCOPE_CLASS_SCOPES)) return;
      if (!self.thread.is_thread) {
        self.thread = self.new_context();
        self.thread.is_thread = true;
      }
      self.take_up(self.thread);
      log_run(self, out);
    }
    const std::uint32_t depth = ++self.current.scope_depth;
    if (depth <= self.scope_sites.size()) self.scope_sites[depth - 1] = site;
    if (self.is_ring) self.current.place.history = context_history::touched;
    self.update_quick_depths();
    if (self.records(TSCOPE_CLASS_SCOPES))
      out.template put<"scope_begin">(site, depth_field(depth));
  });
}

[[gnu::noinline]] void end_any() {
  record(TSCOPE_CLASS_SCOPES, [](engine& self, auto& out) {
    context_state& owner = self.is_idle() ? self.thread : self.current;
    if (owner.scope_depth == 0) return;
    const std::uint32_t depth = owner.scope_depth--;
    if (self.records(TSCOPE_CLASS_SCOPES)) out.template put<"scope_end">(depth_field(depth));
    if (self.runs_thread() && (depth == 1 || self.thread_blocks != 0)) {
      log_stop(self, out, {});
      self.become_idle();
    }
    self.update_quick_depths();
  });
}

[[gnu::noinline]] void begin_outermost(tscope_site site) {
  const auto is_first = [](const engine& self, mark state) TSCOPE_INLINE {
    if (self.quick_depths == 0 || !has_quick_room(self, state)) return false;
    return self.current.scope_depth == 0 || (self.is_idle() && self.thread.place.log == self.log &&
                                             (self.thread.scope_depth | self.thread_blocks) == 0);
  };
  const auto begin = [site](engine& self, writer& out) TSCOPE_INLINE {
    if (self.is_idle()) {
      self.current = self.thread;
      put_run(out, self.thread.number);
    } else if (self.is_ring) {
      self.current.place.history = context_history::touched;
    }
    self.current.scope_depth = 1;
    self.scope_sites[0] = site;
    out.prefetch();
    out.put<"scope_begin">(site, 1);
  };
  if (!try_record(is_first, begin)) begin_any(site);
}

[[gnu::noinline]] void end_outermost() {
  const auto is_last = [](const engine& self, mark state) TSCOPE_INLINE {
    return has_quick_room(self, state) && self.current.scope_depth == 1 && self.quick_depths != 0;
  };
  const auto end = [](engine& self, writer& out) TSCOPE_INLINE {
    out.put<"scope_end">(1);
    if (!self.current.is_thread) {
      self.current.scope_depth = 0;
      return;
    }
    if (const std::uint32_t shown = out.state().running_context(); shown != 0) [[likely]]
      put_stop(out, shown, {});
    self.thread.copy_state_from(self.current);
    self.thread.scope_depth = 0;
    self.current.scope_depth = engine::no_context;
  };
  if (!try_record(is_last, end)) end_any();
}

} // namespace

void tscope_scope_begin(tscope_site site) noexcept {
  std::uint32_t outer = 0; // the index of the scope around it
  const auto is_inner = [&](const engine& self, mark state) TSCOPE_INLINE {
    outer = self.current.scope_depth - 1;
    return outer < self.quick_depths && has_quick_room(self, state);
  };
  const auto begin = [&](engine& self, writer& out) TSCOPE_INLINE {
    self.current.scope_depth = outer + 2;
    self.scope_sites[std::size_t{outer} + 1] = site;
    out.prefetch();
    out.put<"scope_begin">(site, outer + 2);
  };
  if (!try_record(is_inner, begin)) [[unlikely]]
    begin_outermost(site);
}

void tscope_scope_end() noexcept {
  std::uint32_t depth = 0;
  const auto is_inner = [&](const engine& self, mark state) TSCOPE_INLINE {
    depth = self.current.scope_depth;
    return depth - 2 < self.quick_depths && has_quick_room(self, state);
  };
  const auto end = [&](engine& self, writer& out) TSCOPE_INLINE {
    self.current.scope_depth = depth - 1;
    out.put<"scope_end">(depth);
  };
  if (!try_record(is_inner, end)) [[unlikely]]
    end_outermost();
}

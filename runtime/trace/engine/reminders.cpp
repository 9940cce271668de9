#include "trace/engine/reminders.hpp"

#include "support/warn.hpp"
#include "text/utf8.hpp"
#include "trace/shared/closing_events.hpp"

namespace tscope::trace {
namespace {

constexpr std::uint32_t most_scopes = 32;

/// Only the engine that has its context touches it, apart from `owner`.
struct note {
  /// The context's number, or 0. Taken with acquire and given up with release.
  std::atomic<std::uint32_t> owner{0};
  std::uint16_t label_size = 0;
  /// Where the label was last logged.
  std::uint16_t labelled_on = 0;
  std::uint64_t labelled_in_turn = 0;
  std::array<char, 112> label{};
  std::array<std::uint32_t, most_scopes> scopes{};
};

/// Pages cost nothing until they are used.
constinit std::array<note, 16384> notes;
constexpr std::uint32_t places_to_try = 64;

note* note_of(const context_state& context) {
  for (std::uint32_t step = 0; context.has_note && step < places_to_try; ++step)
    if (note& each = notes[(context.number + step) % notes.size()];
        each.owner.load(std::memory_order_relaxed) == context.number)
      return &each;
  return nullptr;
}

note* ensure_note(context_state& context) {
  if (note* known = note_of(context)) return known;
  if (context.number == 0) return nullptr;
  for (std::uint32_t step = 0; step < places_to_try; ++step) {
    note& each = notes[(context.number + step) % notes.size()];
    std::uint32_t nobody = 0;
    if (!each.owner.compare_exchange_strong(nobody, context.number, std::memory_order_acquire))
      continue;
    each.label_size = 0;
    context.has_note = true;
    return &each;
  }
  static constinit std::atomic<bool> warned{false};
  if (!warned.exchange(true))
    warn("too many contexts have labels or open scopes, so a snapshot may lack some of those");
  return nullptr;
}

std::uint32_t kept_depth(const context_state& context) {
  return std::min(context.scope_depth, most_scopes);
}

void remind_of_label(const engine& self, writer& out, const context_state& context) {
  note* own = note_of(context);
  const std::uint64_t turn = self.shared.turns_done.load(std::memory_order_relaxed);
  if (own == nullptr || own->label_size == 0 ||
      (own->labelled_on == self.number && own->labelled_in_turn == turn))
    return;
  own->labelled_on = self.number;
  own->labelled_in_turn = turn;
  out.put<"context_label">(context.number, std::string_view(own->label.data(), own->label_size));
}

} // namespace

void put_scopes_aside(engine& self) {
  context_state& context = self.current;
  if (context.scope_depth != 0) {
    if (note* own = ensure_note(context))
      std::copy_n(self.scope_sites.begin(), kept_depth(context), own->scopes.begin());
  } else if (const note* own = note_of(context); own != nullptr && own->label_size == 0) {
    drop_note(context);
  }
  if (context.has_note) context.place.history = context_history::touched;
}

void take_scopes_up(engine& self) {
  const note* own = note_of(self.current);
  for (std::uint32_t index = 0; index < kept_depth(self.current); ++index)
    self.scope_sites[index] = own != nullptr ? own->scopes[index] : 0;
}

void note_label(const engine& self, context_state& context, std::string_view label) {
  note* own = ensure_note(context);
  if (own == nullptr) return;
  const eventlog::mended_text text(label, own->label.size());
  store_text(own->label.data(), text);
  own->label_size = static_cast<std::uint16_t>(text.size());
  own->labelled_on = self.number;
  own->labelled_in_turn = self.shared.turns_done.load(std::memory_order_relaxed);
  context.place.history = context_history::touched;
}

void drop_note(context_state& context) {
  if (note* own = note_of(context)) own->owner.store(0, std::memory_order_release);
  context.has_note = false;
}

void remind_of_context(engine& self, writer& out) {
  context_state& context = self.current;
  if (context.scope_depth == 0 && !context.has_note) return;
  context.place.history = context_history::touched;
  remind_of_label(self, out, context);
  for (std::uint32_t index = 0; index < kept_depth(context); ++index)
    out.put<"scope_reminder">(self.scope_sites[index], index + 1);
}

void remind_of_engine(engine& self, writer& out) {
  const mark state = out.state();
  if (!state.has(mark::engine_exists)) return;
  out.put<"engine_create">(self.number);
  self.put_thread(out);
  if (counts_sparks(tracer.wanted))
    out.put_encoded(
        [&](char* at, std::uint64_t time) { return self.logged_sparks.encode(at, time); });
  if (state.has(mark::in_gc)) out.put<"gc_begin">();
  // The thread's outermost scopes run it with no reminder.
  if (!self.runs_thread() && self.thread.place.log == self.log) {
    out.put<"context_create">(self.thread.number);
    remind_of_label(self, out, self.thread);
  }
  if (state.running_context() == 0) return;
  out.put<"context_run">(state.running_context());
  remind_of_context(self, out);
}

} // namespace tscope::trace

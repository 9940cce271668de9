// The path of an event.
#pragma once

#include "support/host_guard.hpp"
#include "text/utf8.hpp"
#include "trace/engine/attachment.hpp"
#include "trace/engine/writer.hpp"

#include <optional>

/// For a lambda on the fast path. Called, it would make the `writer` live in memory.
#define TSCOPE_INLINE __attribute__((always_inline))

namespace tscope::trace {

/// With a relaxed load, which GCC would not make part of the comparison.
[[gnu::always_inline]] inline bool is_before(std::uint64_t time,
                                             const std::atomic<std::uint64_t>& other) {
#ifdef __x86_64__
  bool is_below = false;
  asm volatile("cmpq %2, %1" : "=@ccb"(is_below) : "r"(time), "m"(other));
  return is_below;
#else
  return time < other.load(std::memory_order_relaxed);
#endif
}

/// Whether the fast path can add a call's events at this mark.
[[gnu::always_inline]] inline bool has_quick_room(const engine& self, mark state) {
  return static_cast<std::uint32_t>(state.bits) <= static_cast<std::uint32_t>(self.quick_mark);
}

[[gnu::always_inline]] inline bool is_quick_time(const engine& self, std::uint64_t now) {
  return is_before(now, self.shared.deadline) && !is_before(now, self.shared.last_time);
}

/// The fast path: no lock, read-modify-write, allocation or system call. It declines, having done
/// nothing, unless the engine is in the log and `step(engine)` gives true.
template <class Step> [[gnu::always_inline]] inline bool try_quickly(Step step) {
  const std::uintptr_t ready = this_thread.ready.load(std::memory_order_relaxed);
  if (ready <= inside_call) [[unlikely]]
    return false;
  this_thread.ready.store(inside_call, std::memory_order_relaxed);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  const bool is_done = step(*reinterpret_cast<engine*>(ready)); // NOLINT(performance-no-int-to-ptr)
  std::atomic_signal_fence(std::memory_order_seq_cst);
  this_thread.ready.store(ready, std::memory_order_relaxed);
  return is_done;
}

/// Such a step, which runs `body(engine, out)` if `applies(engine, mark&)`. That must check for
/// room, and may change the mark's context.
template <class Condition, class Body>
[[gnu::always_inline]] inline bool try_write(engine& self, Condition applies, Body body) {
  chunk& open = *self.open;
  mark state{open.mark_bits.load(std::memory_order_relaxed)};
  if (!applies(self, state)) [[unlikely]]
    return false;
  const std::uint64_t now = self.line.now();
  if (!is_quick_time(self, now)) [[unlikely]]
    return false;
  writer out(self, open, state, now);
  body(self, out);
  out.commit();
  return true;
}

template <class Condition, class Body>
[[gnu::always_inline]] inline bool try_record(Condition applies, Body body) {
  return try_quickly([&](engine& self) TSCOPE_INLINE { return try_write(self, applies, body); });
}

/// The time for a call of `size` bytes off the fast path, or nothing if the engine is out of the
/// log.
inline std::optional<std::uint64_t> admit(engine& self, std::size_t size) {
  if (self.holds_forks) self.write_held_forks();
  if (self.away == absence::none) {
    const std::uint64_t now = self.line.at(tracer.time.ticks());
    if (now >= self.line_start && now < self.shared.deadline.load(std::memory_order_relaxed) &&
        self.has_room(size))
      return now;
  }
  return self.prepare(size) ? std::optional(self.line_start) : std::nullopt;
}

/// The one slow exit. `size()` is asked for once the log has started, and `body` gets a `writer`
/// or a `discarder`.
template <class Size, class Body>
[[gnu::noinline]] void record_sized(std::uint32_t classes, Size size, Body body) {
  const errno_guard keep_errno;
  const engine_claim claim;
  engine* self = claim.get(classes);
  if (self == nullptr) return;
  if (const auto now = admit(*self, size())) {
    writer out(*self, *now);
    out.prefetch();
    body(*self, out);
    out.commit();
  } else {
    discarder out(*self);
    body(*self, out);
  }
}

template <class Body> void record_slowly(std::uint32_t classes, Body body) {
  record_sized(classes, [] { return engine::longest_call; }, body);
}

/// Runs `body(engine, out)` for a call that writes at most `engine::longest_call` bytes.
template <class Body> [[gnu::always_inline]] inline void record(std::uint32_t classes, Body body) {
  const auto with_prefetch = [&](engine& self, writer& out) TSCOPE_INLINE {
    out.prefetch();
    body(self, out);
  };
  if (!try_record(has_quick_room, with_prefetch)) [[unlikely]]
    record_slowly(classes, body);
}

/// A call that is one event and changes no state.
template <eventlog::literal Name, class... Values>
[[gnu::always_inline]] inline void record_event(std::uint32_t classes, Values... values) {
  record(classes, [=](engine&, auto& out) { out.template put<Name>(values...); });
}

/// Runs `body(engine, out, text)` with the text mended, and cut to fit beside `other_fields` bytes.
template <class Body>
void record_text(std::uint32_t classes, std::string_view raw, std::size_t other_fields, Body body) {
  eventlog::mended_text text({}, 0);
  record_sized(
      classes,
      [&] {
        text = eventlog::mended_text(raw, text_limit(other_fields));
        return engine::longest_call + text.size();
      },
      [&](engine& self, auto& out) { body(self, out, text); });
}

inline std::string_view text_or_null(const char* text) {
  return text != nullptr ? text : "(null)";
}

} // namespace tscope::trace

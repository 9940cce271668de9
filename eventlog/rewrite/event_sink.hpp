// Rewriting is a chain of stages, of which the last writes a log.
#pragma once

#include "format/encoder.hpp"
#include "format/kinds.hpp"
#include "model/tracker.hpp"
#include "text/utf8.hpp"

#include <string>

namespace tscope::eventlog {

/// The `id` of an event that a stage made up. The output goes by its `kind`.
inline constexpr std::uint16_t id_by_kind = 0xffff;

class event_sink {
public:
  event_sink() = default;
  event_sink(const event_sink&) = delete;
  event_sink& operator=(const event_sink&) = delete;
  virtual ~event_sink() = default;

  virtual void put(const event& each) = 0;

  /// Makes all that this engine has been given come before what follows in the file, which is how
  /// readers settle ties.
  virtual void order_after(std::uint16_t engine) = 0;

  virtual void finish() = 0;

  /// Puts an event of at most a kilobyte.
  template <literal Name, class... Values>
  void make(std::uint16_t engine, std::uint64_t time, const Values&... values) {
    std::array<char, 1100> bytes;
    const char* const payload =
        bytes.data() + (type_of<Name>.is_variable() ? variable_prefix_size : event_prefix_size);
    const auto size =
        static_cast<std::uint16_t>(encode<Name>(bytes.data(), time, values...) - payload);
    put({.time = time,
         .data = payload,
         .size = size,
         .id = id_by_kind,
         .kind = id_of(Name.view()),
         .engine = engine});
  }
};

/// Begins again the scopes that are open on a context or an engine, as the log itself would.
inline void reopen_scopes(const tracker& state, marked_scopes::owner whose, event_sink& out,
                          std::uint16_t on, std::uint64_t time) {
  for (const logged_scope& each : state.scopes().of(whose))
    if (!is_marked_site(each.site)) out.make<"scope_begin">(on, time, each.site, each.depth);
  for (const std::string_view start : state.marks().starts_of(whose))
    out.make<"message">(on, time, mended_text(start, 1000));
}

/// A stage that by itself passes everything on.
class stage : public event_sink {
public:
  explicit stage(event_sink& next) : next_(&next) {}

  void put(const event& each) override { next_->put(each); }
  void order_after(std::uint16_t engine) override { next_->order_after(engine); }
  void finish() override { next_->finish(); }

protected:
  [[nodiscard]] event_sink& next() const { return *next_; }

private:
  event_sink* next_;
};

/// An event with a payload of its own.
class kept_event {
public:
  kept_event() = default;
  explicit kept_event(const event& source) : event_(source), payload_(source.payload()) {}

  [[nodiscard]] event get() const {
    event whole = event_;
    whole.data = payload_.data();
    whole.size = static_cast<std::uint16_t>(payload_.size());
    return whole;
  }

  [[nodiscard]] event at(std::uint64_t time, std::uint16_t engine) const {
    event moved = get();
    moved.time = time;
    moved.engine = engine;
    return moved;
  }

  std::string& payload() { return payload_; }

private:
  event event_;
  std::string payload_;
};

} // namespace tscope::eventlog

// All that differs between the logs of tscope, GHC and Mercury. Other code asks what a log does,
// and never who wrote it.
#pragma once

#include "reader/header.hpp"

#include <optional>

namespace tscope::eventlog {

struct stop_reason {
  stop_status status = stop_status::yield;
  stop_detail detail = stop_detail::none;

  [[nodiscard]] bool is_finished() const { return status == stop_status::finished; }
  [[nodiscard]] bool is_lock() const { return is_of_lock(detail); }
  [[nodiscard]] bool is_reader() const { return detail == stop_detail::read_lock; }
  [[nodiscard]] bool is_preemption() const { return detail == stop_detail::preempted; }
  /// The others are the runtime's own business, and have their own states.
  [[nodiscard]] bool is_wait() const {
    return status > stop_status::yield && !is_finished() && detail != stop_detail::gc &&
           detail != stop_detail::tracer;
  }
  /// These have edges of their own.
  [[nodiscard]] bool is_for_work_of_others() const {
    return detail == stop_detail::join || detail == stop_detail::barrier ||
           detail == stop_detail::future || detail == stop_detail::idle;
  }
  [[nodiscard]] std::optional<mpi_call> mpi() const {
    const auto code = static_cast<std::uint8_t>(detail);
    return is_mpi_detail(code) ? std::optional(static_cast<mpi_call>(code - first_mpi_detail))
                               : std::nullopt;
  }
  [[nodiscard]] bool is_start_or_end_of_mpi() const {
    const std::optional<mpi_call> call = mpi();
    return call && (starts_mpi(*call) || ends_mpi(*call));
  }
  /// Unless a thread of the program is seen to end it.
  [[nodiscard]] bool is_for_outside_world() const {
    return (status == stop_status::read || status == stop_status::write) &&
           detail != stop_detail::own_pipe;
  }

  auto operator<=>(const stop_reason&) const = default;
};

inline constexpr stop_reason spinning{stop_status::blocked, stop_detail::spin};

/// The same status, unless it is one of GHC 7's on which new versions of ghc-events abort.
constexpr std::uint16_t todays_status(std::uint16_t status) {
  constexpr std::uint16_t old_blocked = 4;
  constexpr std::uint16_t old_call = 14;
  constexpr std::uint16_t old_uninterruptible_call = 15;
  constexpr std::uint16_t old_throw_to = 16;
  constexpr std::uint16_t old_migrating = 17;
  constexpr std::uint16_t throw_to = 18;
  switch (status) {
  case old_blocked: return static_cast<std::uint16_t>(stop_status::blocked);
  case old_call:
  case old_uninterruptible_call: return static_cast<std::uint16_t>(stop_status::foreign_call);
  case old_throw_to: return throw_to;
  case old_migrating: return static_cast<std::uint16_t>(stop_status::yield);
  default: return status;
  }
}

/// What the waits at some sites are really for, where a runtime builds its own from plainer ones.
struct site_meanings {
  struct entry {
    std::uint32_t site = 0;
    stop_detail means = stop_detail::none;
  };

  /// By site.
  std::array<entry, 2048> entries{};
  std::size_t count = 0;

  void add(entry fresh);
  [[nodiscard]] stop_reason of(std::uint32_t site, stop_reason logged) const;
};

class dialect {
public:
  enum class runtime : std::uint8_t { unknown, tscope, ghc, mercury };

  /// It must not outlive the header.
  explicit dialect(const header& declared);

  /// These two are for an index or a cut to keep it. Other code asks what the log does.
  [[nodiscard]] runtime saved() const { return runtime_; }
  void restore(runtime its) { runtime_ = its; }

  site_meanings meanings;

  [[nodiscard]] const header& declared() const { return *declared_; }

  /// For a `runtime_name` event. Without these, the answers of the second group below are by the
  /// header alone.
  void note_runtime(const event& name);

  // What the header settles. In a merged log, tscope's header covers other runtimes' events too.

  [[nodiscard]] stop_reason reason_of(const event& stop) const;
  /// Such as "lock" or "mvar". Empty if it is unknown.
  [[nodiscard]] std::string_view name_of_reason(const event& stop) const;
  [[nodiscard]] std::string_view name_of(stop_reason why) const;
  /// Otherwise a stop's detail is GHC's: the owner of a black hole, or the size of a stack.
  [[nodiscard]] bool has_stop_details() const { return has_own_header_; }

  /// Unique among the live sparks. tscope counts them for each engine, and Mercury for all.
  [[nodiscard]] std::uint64_t spark_key(std::uint16_t creator, std::uint32_t number) const {
    return std::uint64_t{has_own_header_ ? creator : 0U} << 32U | number;
  }

  /// GHC puts a thread that yields or overflows back on its queue without an event.
  [[nodiscard]] bool requeues_silently() const { return !has_own_header_; }
  /// Mercury looks for a spark without stopping its context, and takes one before it has a context.
  [[nodiscard]] bool searches_inside_contexts() const { return !has_own_header_; }
  /// Contexts, sparks, conjunctions and futures all have an event for their end.
  [[nodiscard]] bool logs_every_end() const { return has_own_header_; }
  /// A context is a thread or task of the program, and an engine that runs none does no work.
  [[nodiscard]] bool traces_threads() const { return has_own_header_; }
  /// What an event costs the program has been measured.
  [[nodiscard]] bool has_known_event_cost() const { return has_own_header_; }
  /// Its writer holds a lock on the file for as long as it lives.
  [[nodiscard]] bool locks_its_file() const { return has_own_header_; }
  [[nodiscard]] std::string_view word_for_converted() const {
    return has_own_header_ ? "run in a context of their own" : "converted";
  }
  /// The runtime's word for a spark that its creator ran itself.
  [[nodiscard]] std::string_view word_for_fizzled() const {
    return has_own_header_ ? "taken back" : "fizzled";
  }

  // What the runtime's name settles.

  /// Each spark has a number, and an event for its creation and for its fate.
  [[nodiscard]] bool follows_each_spark() const { return runtime_ == runtime::tscope; }
  /// Otherwise only a log with conjunctions has any.
  [[nodiscard]] bool logs_dependences() const { return runtime_ == runtime::tscope; }
  /// Mercury's futures are addresses, which come again without an end in between.
  [[nodiscard]] bool ends_futures() const { return runtime_ == runtime::tscope; }
  /// Mercury runs a released context again under its old number.
  [[nodiscard]] bool reuses_contexts() const { return runtime_ != runtime::tscope; }
  /// GHC logs a request to wake another engine's thread, whatever that is doing.
  [[nodiscard]] bool logs_wake_requests() const { return runtime_ != runtime::tscope; }
  /// An effect on another engine is stamped later than its cause, so file order does not matter.
  [[nodiscard]] bool separates_causes() const { return runtime_ == runtime::tscope; }
  /// It has no events for scopes, so its programs mark them with messages.
  [[nodiscard]] bool marks_scopes_by_messages() const { return runtime_ != runtime::tscope; }
  /// A spark is only a hint, which may be dropped, and those that are count as created.
  [[nodiscard]] bool has_speculative_sparks() const { return is_ghc(); }

  /// The runtime's own options for a remedy, or else nothing.
  struct gc_advice {
    std::string_view to_collect_less_often;
    std::string_view to_stop_sooner;
    std::string_view to_use_fewer_engines;
  };
  [[nodiscard]] gc_advice advice_on_gc() const {
    if (!is_ghc()) return {"", "Check for a request more often.", ""};
    return {", as with +RTS -A64m",
            "A thread stops only when it allocates, so compile its tight loops with "
            "-fno-omit-yields, and make long foreign calls safe ones.",
            ", with +RTS -N, or for collections alone with -qn or -qg"};
  }
  /// It marks a context for sparks even when it leaves out the events of sparks.
  [[nodiscard]] bool may_omit_sparks() const {
    return runtime_ == runtime::ghc || runtime_ == runtime::mercury;
  }
  /// ThreadScope and ghc-events were made for its logs, so its stop statuses and ties are right by
  /// definition.
  [[nodiscard]] bool defines_the_format() const { return runtime_ == runtime::ghc; }
  /// Otherwise ghc-events would shift an old status, or abort on it.
  [[nodiscard]] bool may_have_old_stops() const {
    return defines_the_format() ||
           !(declared_->declares(id_of("marker")) || declared_->declares(id_of("not_ghc_7_8_2")));
  }

private:
  /// Its old versions give no name.
  [[nodiscard]] bool is_ghc() const {
    return runtime_ == runtime::ghc || runtime_ == runtime::unknown;
  }

  const header* declared_;
  bool has_own_header_;
  runtime runtime_;
};

} // namespace tscope::eventlog

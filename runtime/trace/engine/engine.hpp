// An engine's private state. Only the thread that is the engine touches it.
//
// An engine always tracks what really goes on: which context it runs, and whether it collects.
// While it is in the log, the log agrees. Before a pause, a wait or a drop it closes what the log
// has open, and afterwards it opens whatever is true by then.
#pragma once

#include "trace/engine/chunk_sums.hpp"
#include "trace/engine/handles.hpp"
#include "trace/engine/lock_sums.hpp"
#include "trace/shared/shared_state.hpp"

namespace tscope::trace {

class writer;

/// Why an engine is out of the log.
enum class absence : std::uint8_t { none, new_thread, paused, starved };

/// What a recorder is told of a thread that a hook has seen start.
struct thread_birth {
  pid_t creator = 0;
  std::uint64_t time = 0;
  bool has_context = false;
};

struct alignas(cache_line) engine {
  /// The most that one call may write, apart from text.
  static constexpr std::uint32_t longest_call = 192;

  /// The `scope_depth` of `current` while the engine runs nothing.
  static constexpr std::uint32_t no_context = ~0U - 1;

  chunk* open = nullptr;
  /// The greatest mark, without its context, that leaves room for any call. It has no flag but
  /// `engine_exists`, so a collection is off the fast path too.
  std::uint64_t quick_mark = 0;
  /// Ticks to the log's time, from `line_start` until `channel::deadline`.
  clock::quick_line line;
  /// Of a context that stopped here, and that no other engine has touched since.
  context_place settled_here;
  origin here;
  std::uint64_t last_id = 0; ///< of a conjunction, future or gate
  std::uint32_t last_spark = 0;
  std::uint32_t log = 0;
  /// A scope inside another needs only its event, if at most this many are around it.
  std::uint32_t quick_depths = 0;
  std::uint16_t number = 0;
  /// How often it may yet begin to hold forks before its deadline. Where other calls keep ending
  /// that, it would cost more than it saves.
  std::uint8_t holds_left = 0;
  bool holds_forks = false; ///< and so has a `quick_mark` of 0
  bool in_gc = false;
  bool is_ring = false;
  absence away = absence::new_thread;
  /// Whether `prepare` last failed for want of room. The phase cannot tell: a pause may have ended.
  bool is_dropping = false;

  /// A copy of the running context's handle, which its owner is free to move or lose.
  context_state current{.place = {}, .scope_depth = no_context};
  /// The thread's own context, while that is not `current`.
  context_state thread;

  /// Calls may fill the open chunk up to here. The rest is kept for closing events.
  std::uint32_t capacity = 0;
  std::uint32_t classes = 0;
  std::uint64_t line_start = 0;
  /// Unless it is 0, the engine tells the writer what other engines have taken part in.
  std::uint64_t logged_grain = 0;
  std::uint32_t thread_blocks = 0;
  bool is_forked = false; ///< and has yet to begin the child's log

  std::uint64_t next_context = 0;
  std::uint64_t contexts_end = 0;
  std::uint32_t context_batch = 0;
  std::uint32_t pauses_seen = 0;
  std::uint64_t task = 0; ///< of the thread, or 0 while the log has none here
  thread_birth birth;
  std::uint64_t starved_since = 0;
  std::uint64_t heap_allocated = 0;
  spark_totals logged_sparks;
  std::uint64_t sparks_logged_at = 0;
  lock_activity locks;
  struct {
    std::uint64_t channel = 0;
    std::uint64_t time = 0;
  } last_signal;
  chunk_sums chunks;

  /// Of the scopes of `current`, as far as it has begun them here or they were in its note.
  std::array<std::uint32_t, 0x10000> scope_sites;

  /// Last, because its chunks follow it.
  channel shared;

  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): untouched, `scope_sites` costs nothing
  explicit engine(std::uint16_t engine_number) : number(engine_number) {}

  [[nodiscard]] bool records(std::uint32_t wanted_class) const {
    return (classes & wanted_class) != 0;
  }
  [[nodiscard]] bool is_idle() const { return current.scope_depth == no_context; }
  [[nodiscard]] bool runs_thread() const { return !is_idle() && current.is_thread; }
  [[nodiscard]] bool runs_guest() const { return !is_idle() && !current.is_thread; }
  /// For an idle engine. The log has yet to hear of it.
  void take_up(const context_state& context);
  /// `current` stays as the context has left, but for its `scope_depth`, which this gives.
  std::uint32_t become_idle();
  void update_quick_depths() {
    // A blocked thread runs only until the end of any scope.
    const bool is_simple = records(TSCOPE_CLASS_SCOPES) && (thread_blocks == 0 || !runs_thread());
    quick_depths = is_simple ? 0xfffe : 0;
  }

  [[nodiscard]] std::uint32_t used() const {
    return mark{open->mark_bits.load(std::memory_order_relaxed)}.size();
  }
  [[nodiscard]] bool has_room(std::size_t size) const { return used() + size <= capacity; }

  /// The slow exit: does all that the fast path leaves out. True if `size` bytes can now be
  /// written, stamped `line_start`.
  bool prepare(std::size_t size);

  /// Has `shared.forks` take the next calls. False if it cannot.
  bool begin_holding_forks();
  /// Before anything else is written.
  void write_held_forks();

  /// Closes all that the log has open here, and frees the engine for another thread.
  void retire(bool thread_ends);

  /// A context with a new number, or with none if the numbers have run out.
  context_state new_context();

  void log_sparks_if_changed(writer& out);
  /// Says which thread this engine is.
  void put_thread(writer& out) const;

private:
  void begin_log(std::uint32_t new_log);
  void forget_activity();
  void log_last_lock_sums();
  void restart_line();
  void allow_quick_writes();
  void notice_pause(phase current_phase);
  void step_out(absence why, std::uint64_t time);
  void step_in();
  void introduce_thread(writer& out);
  [[nodiscard]] bool has_free_chunk() const;
  bool open_next_chunk();
  void start_chunk(std::uint64_t turn);
  bool wait_for_chunk();
};

/// The longest text that fits in a chunk, and in an event with `other_fields` bytes besides.
std::size_t text_limit(std::size_t other_fields);

} // namespace tscope::trace

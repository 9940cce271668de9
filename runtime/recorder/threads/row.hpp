// One row of the log, which has one thread at a time. It weaves what the kernel says of that thread
// into what its hooks have logged, and keeps the result valid whatever those are.
//
// The kernel says when the thread was off its CPU. That is a *gap*, in which whatever context the
// hooks show as running is stopped. A call that the hooks have noted gives the gap its reason.
#pragma once

#include "format/append.hpp"
#include "recorder/threads/hook_stream.hpp"
#include "recorder/threads/numbering.hpp"
#include "recorder/threads/steps.hpp"
#include "trace/shared/channel.hpp"

namespace tscope::recorder {

/// What a row has to give since it was last asked.
struct row_events {
  std::string events;
  /// Where they leave the row. Only its context and its collection count.
  trace::mark state;
  std::uint64_t last_time = 0;
  /// An engine has logged a grain here, so they must go through a folder.
  bool is_folded = false;
};

/// A row's hooks, for one call. It is empty for a thread that has none.
struct row_hooks {
  hook_stream* stream = nullptr;
  process_numbering* process = nullptr;
  context_numbers* contexts = nullptr;
};

/// All times that it is given must be in order. Each call first takes the hooks' earlier events.
class row {
public:
  row(std::uint16_t number, bool counts_sparks) : number_(number), counts_sparks_(counts_sparks) {}

  /// `context` is the thread's own, or 0 if it only runs a scheduler's.
  void open(std::uint64_t time, std::uint32_t task, pid_t thread, std::uint32_t context);
  /// Says again what is open, for a log that starts here.
  void restate();
  /// Without an `end`, its thread outlives the log.
  void close(row_hooks hooks, std::uint64_t time, std::optional<eventlog::stop_detail> end);

  void attach(std::uint64_t time, bool has_context);
  void detach(row_hooks hooks, std::uint64_t time);

  void advance(row_hooks hooks, std::uint64_t time);
  void label(row_hooks hooks, std::uint64_t time, std::string_view name);
  void leave_cpu(row_hooks hooks, std::uint64_t time, stop_cause why);
  void take_cpu(row_hooks hooks, std::uint64_t time);
  void pause(row_hooks hooks, std::uint64_t time, bool is_paused);
  /// With no site, the spinning ends.
  void spin(row_hooks hooks, std::uint64_t time, std::optional<std::uint32_t> site);
  /// False in a pause. The row says later if the thread turns out to have held a lock.
  bool note_sample(std::uint64_t time);

  /// The context whose wait that wake-up ends, or 0.
  std::uint32_t sleeper(row_hooks hooks, std::uint64_t time, const wake_terms& terms);
  void wake(row_hooks hooks, std::uint64_t time, row& other, std::uint32_t its_context,
            eventlog::evidence source);
  void wake_from_outside(row_hooks hooks, std::uint64_t time);

  /// For an event whose one field is a context or a gate.
  template <eventlog::literal Name> void put(std::uint64_t time, std::uint64_t value) {
    eventlog::append<Name>(out_.events, stamp(time), value);
  }

  /// Its next event is later than that.
  void come_after(std::uint64_t time) { stamp(time + 1); }

  /// Makes sure that an event can follow from all that the thread has done.
  void show_running(row_hooks hooks, std::uint64_t time);

  /// Its thread has started the one with that context.
  void create(row_hooks hooks, std::uint64_t time, std::uint32_t context);

  /// What it has is no longer needed once this is called again.
  row_events& output();

  [[nodiscard]] std::uint16_t number() const { return number_; }
  [[nodiscard]] pid_t thread() const { return thread_; }
  [[nodiscard]] std::uint32_t context() const { return context_; }
  [[nodiscard]] std::uint64_t last_time() const { return out_.last_time; }

  /// Whether its gaps are the kernel's records, and not estimates.
  bool is_followed = false;
  /// The stream that it takes, or 0.
  std::uint64_t stream = 0;
  /// Events of the process, which belong in no row.
  std::string lock_samples;

private:
  struct gap {
    std::uint64_t from;
    stop_cause why;
  };

  /// The latest stop.
  struct stop_place {
    std::uint32_t context = 0;
    std::uint64_t time = 0;
    stop_cause why;
    /// Where it starts in the output, while it is still there.
    std::optional<std::size_t> offset;
    /// It is for a gap, a pause or spinning, and so the context runs again afterwards.
    bool is_ours = false;
    bool is_woken = false;
  };

  std::uint64_t stamp(std::uint64_t time) {
    return out_.last_time = std::max(time, out_.last_time);
  }
  [[nodiscard]] std::uint32_t running() const { return out_.state.running_context(); }
  void run(std::uint64_t time, std::uint32_t context);
  void stop(std::uint64_t time, stop_cause why);
  [[nodiscard]] bool may_be_woken(const wake_terms& terms) const;
  void stop_for_call(row_hooks hooks, const dated_call& during, std::uint64_t time);
  void resume(std::uint64_t time);
  void end_context(std::uint64_t time, eventlog::stop_detail how = eventlog::stop_detail::none);
  void put_spark_counters(std::uint64_t time);

  void show_gap(row_hooks hooks, std::uint64_t time);
  void take_events(row_hooks hooks, std::uint64_t until);
  /// Gives how much of the piece it has taken.
  std::size_t take_piece(row_hooks hooks, hook_stream::piece& from, std::size_t start,
                         std::uint64_t until);
  bool keeps(const char* event, bool is_late);
  bool keeps_stop(const char* event);
  void take_spark_counters(const char* event);
  void note_release(const char* event);

  std::uint16_t number_;
  bool counts_sparks_;
  row_events out_;
  std::uint32_t task_ = 0;
  pid_t thread_ = 0;
  std::uint32_t context_ = 0;
  bool has_run_ = false;
  bool is_paused_ = false;
  std::string label_;
  /// One that has begun, and is not yet in the output.
  std::optional<gap> gap_;
  stop_cause latest_guess_;
  stop_place stopped_;
  /// Where the `wait_site` of the next stop is.
  std::optional<std::size_t> site_offset_;
  std::uint32_t next_site_ = 0;
  std::uint64_t grain_ = 0;
  /// The row's, and what the stream's own last were.
  trace::spark_totals sparks_;
  std::optional<trace::spark_totals> sparks_of_stream_;
  std::deque<std::uint64_t> sample_times_;
};

} // namespace tscope::recorder

// Leaves out of one engine's events whatever began and ended within the grain, and writes sums.
//
// It holds back each call that could begin or continue such a thing. At the thing's end, if all its
// calls are held and nothing else is between them, it takes them out and adds to the sums. Any
// other event has it release all that it holds. So has `other_engine`, by which the engine says
// that it was not alone in what comes next.
//
// Meanwhile it follows work and span as a reader would. Where the time between two written events
// was not plain work or plain idling, a `folded_stretch` says what it was.
//
// It allocates nothing, so that a signal handler can close the log.
#pragma once

#include "trace/fold/held_calls.hpp"
#include "trace/shared/channel.hpp"

namespace tscope::trace {

class folder {
  static constexpr std::size_t max_held = 256;
  static constexpr std::size_t max_arrivals = 64;

public:
  /// The room that `take` needs to go on, and that `flush` does.
  static constexpr std::size_t least_room =
      fold_sums::max_size + 256 * (max_held + max_arrivals) + 2 * eventlog::max_payload_size;

  /// `state` is what the engine's earlier events left it in.
  folder(std::uint16_t engine, mark state)
      : written_(state), running_(state.running_context()), engine_(engine) {}

  /// Takes whole calls off the front of `events`, and writes at `at` for as long as `least_room` is
  /// left before `end`. Gives the end of what it wrote.
  char* take(std::string_view& events, char* at, const char* end);

  /// Writes all that it holds, and the sums.
  char* flush(char* at);

  /// Whether it has held back or summed for as long as it should.
  [[nodiscard]] bool is_due(std::uint64_t now) const;

  [[nodiscard]] bool is_behind() const { return is_behind_; }
  /// The time of the last event that it wrote, and the context and collection that they leave open.
  [[nodiscard]] std::uint64_t written_until() const { return released_.time; }
  [[nodiscard]] mark written_state() const { return written_; }

private:
  // Each of these gets an event, and gives the end of those that it has taken.
  const char* take_call(const char* event, const char* end);
  const char* begin_conjunction(const char* event, const char* end);
  const char* end_conjunct(const char* event, const char* end);
  const char* create_spark(const char* event, const char* end);
  const char* stop(const char* event, const char* end);
  const char* time_out(const char* event, const char* end);
  const char* begin_task(const char* event, const char* end);
  const char* pass_on(const char* event, const char* end);

  // Each of these gives false, having done nothing, if the event has to be written.
  bool fold_fork(std::uint64_t id);
  bool fold_conjunction(std::uint64_t id);
  bool fold_scope(std::uint16_t depth);
  bool fold_wait(std::uint32_t context, bool has_timed_out);
  bool fold_task(std::uint32_t context);
  bool hold_member(const char* event, std::uint64_t id);
  bool hold_work_share(const char* event);
  bool hold_fizzle(const char* event, std::uint32_t number, std::uint16_t creator);
  bool hold_arrival(const char* event, std::uint64_t gate);
  bool pass_gate(std::uint64_t gate);
  bool end_gate(std::uint64_t gate);

  // These two get what the engine has folded itself.
  void take_sums(const char* event);
  void take_stretch(const char* event);

  void advance_to(std::uint64_t time);
  held_call& hold(call kind, const char* events, std::size_t size, std::uint64_t id);
  [[nodiscard]] std::span<held_call> held() { return std::span(held_).first(held_count_); }
  template <class Condition> held_call* latest(Condition matches);
  [[nodiscard]] bool is_short(const held_call& first) const;
  held_call* beginning_of(std::uint64_t conjunction);
  held_call* spark_numbered(std::uint32_t number);
  bool note_gate(std::uint64_t gate);
  void sum_conjunction(const held_call& first, site_sums& sums, std::uint64_t of_tasks);
  std::uint64_t take_own_work_since(const progress& start, std::uint32_t site);
  void fold_arrival(const held_call& arrival, std::uint32_t site, std::uint64_t work);
  folded_arrival* arrival_at(std::uint64_t target);
  void forget(folded_arrival& arrival);

  void release();
  void write_held();
  void write_arrival(const folded_arrival& sum);
  void write_stretch(const progress& until, bool shows_run);

  char* at_ = nullptr;
  std::uint64_t grain_ = 0;
  progress now_;
  /// At the last event that was written.
  progress released_;
  mark written_;
  std::uint32_t running_;
  bool has_started_ = false;
  bool is_behind_ = false;
  bool has_held_ = false; ///< since the last release
  std::uint64_t flushed_at_ = 0;
  /// The time in folded waits that never spin, which the next stretches report.
  std::uint64_t unwritten_sleep_ = 0;
  std::uint32_t held_tasks_ = 0;
  std::uint32_t last_folded_task_ = 0;
  /// The engine's ids only grow, so a gate with a greater one is new.
  std::uint64_t last_gate_ = 0;
  std::uint16_t engine_;

  std::size_t held_count_ = 0;
  std::size_t arrival_count_ = 0;
  /// The latest `spark_counters`, which need not end any folding.
  std::optional<std::array<char, eventlog::size_of<"spark_counters">>> counters_;
  std::array<folded_arrival, max_arrivals> arrivals_;
  std::array<held_call, max_held> held_;
  fold_sums sums_;
};

} // namespace tscope::trace

// Gives each thread a row from its start to its end, and then the next thread gets that.
#pragma once

#include "recorder/threads/row.hpp"

#include <set>
#include <unordered_map>

namespace tscope::recorder {

struct placed_sample {
  std::uint64_t time;
  std::uint16_t row;
  /// The log's id, or 0.
  std::uint64_t held_lock;
  std::shared_ptr<const sampled_stack> stack;
};

class rows {
public:
  /// Unless it `shows_all` threads, only engines get rows, and only with what they log.
  rows(bool shows_all, bool counts_sparks) : shows_all_(shows_all), counts_sparks_(counts_sparks) {}

  /// Each comes ahead of the steps that it is for.
  void expect(pid_t thread, const attached& hooks);
  void add(std::uint64_t time, logged more);
  void add(const in_call& now);

  /// In time order.
  void add(const step& next);
  /// Takes the hooks' events from before `time`, which no step still to come may be before.
  void advance(std::uint64_t time);
  void restate();
  /// Gives the time of the last event.
  std::uint64_t close(std::uint64_t time);

  /// By number.
  std::vector<row>& all() { return rows_; }
  std::vector<placed_sample> take_samples() { return std::exchange(samples_, {}); }
  /// Of the hooks' events that are waiting.
  [[nodiscard]] std::size_t backlog() const;
  [[nodiscard]] std::uint64_t threads_shown() const { return threads_shown_; }

private:
  row* row_of(std::uint64_t thread);
  row_hooks hooks_of(const row& its);
  row* open(const step& first, std::uint64_t time, bool has_context, std::uint16_t wanted_number);
  void release(std::uint32_t thread, std::uint64_t time,
               eventlog::stop_detail how = eventlog::stop_detail::none);
  void begin(const step& first, std::uint64_t time);
  void attach(const step& first, std::uint64_t time);
  void detach(const step& last, std::uint64_t time);
  void add_to(row& its, const step& next, std::uint64_t time);

  bool shows_all_;
  bool counts_sparks_;
  std::vector<row> rows_;
  std::set<std::uint16_t> free_rows_;
  /// By the thread's serial number.
  std::unordered_map<std::uint32_t, std::uint16_t> rows_by_thread_;
  std::unordered_map<std::uint64_t, hook_stream> streams_;
  /// By serial number.
  std::unordered_map<std::uint64_t, process_numbering> processes_;
  /// The threads that are about to be engines with no context of their own.
  std::multiset<pid_t> bare_engines_;
  context_numbers contexts_;
  std::vector<placed_sample> samples_;
  std::uint64_t last_time_ = 0;
  std::uint64_t threads_shown_ = 0;
  /// The kernel's id of the last thread to end, and when.
  std::pair<pid_t, std::uint64_t> last_end_;
};

} // namespace tscope::recorder

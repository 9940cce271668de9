// Rows for the threads that log nothing, since no hook saw them created. Each gets an engine number
// that no real engine has had. Its runs are closed at every pass, so the log is always whole.
#pragma once

#include "recorder/off_cpu.hpp"
#include "trace/output/account_log.hpp"

#include <map>
#include <string>
#include <unordered_set>

namespace tscope::recorder {

class unseen_threads {
public:
  /// It must outlive this.
  explicit unseen_threads(off_cpu_times& times) : times_(&times) {}

  /// After each reading of the accounts.
  void look_at(std::span<const trace::account_log::thread> alive);
  /// For a thread that has had an engine.
  void note_engine(pid_t thread) { engines_.insert(thread); }

  /// The events of a row that are new. Nothing for the number of a real engine.
  std::string catch_up(std::uint16_t number, std::uint64_t now, bool is_last);

  /// That of a thread's latest row. Any thread may ask.
  [[nodiscard]] std::optional<std::uint16_t> number_of(pid_t thread) const;

  [[nodiscard]] std::uint64_t count() const { return count_; }

private:
  struct row {
    pid_t thread = 0;
    std::string name;
    std::uint64_t written_until = 0;
    std::uint64_t seen_at = 0;
    std::uint32_t context = 0;
    bool has_begun = false;
    /// Otherwise its last stop was only the end of a pass.
    bool is_in_gap = true;
    bool has_ended = false;
    bool is_renamed = false;
  };

  void adopt(const trace::account_log::thread& stranger);
  std::optional<std::uint16_t> take_number(std::uint64_t from);
  static void begin(std::uint16_t number, const row& its, std::string& out);
  static void end(std::uint16_t number, const row& its, std::string& out);

  off_cpu_times* times_;
  std::map<std::uint16_t, row> rows_;
  /// Each with the time at which its last row ended.
  std::vector<std::pair<std::uint16_t, std::uint64_t>> free_numbers_;
  /// The live threads that have an engine or a row, or have had.
  std::unordered_set<pid_t> engines_;
  /// They get a row at the next reading, unless they were only slow to become engines.
  std::unordered_set<pid_t> strangers_;
  std::uint64_t count_ = 0;
  /// By number. A thread stays until another gets its number. Used atomically.
  mutable std::array<pid_t, trace::max_engines> latest_threads_{};
};

} // namespace tscope::recorder

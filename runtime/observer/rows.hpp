// Turns steps into events. Each thread has an engine number from its start to its end, and then the
// next thread gets it.
#pragma once

#include "observer/steps.hpp"
#include "trace/shared/shared_state.hpp"

#include <deque>
#include <mutex>
#include <set>
#include <unordered_map>

namespace tscope::observer {

class rows {
public:
  /// In time order.
  void add(std::uint64_t time, const step& next);
  /// Stops every run, so that the events so far make a whole log. The next step resumes them.
  void pause(std::uint64_t time);
  void close(std::uint64_t time);

  std::string take_events(std::uint16_t engine) { return std::exchange(events_[engine], {}); }

  /// Also for a while after the thread's end. Any thread may ask.
  [[nodiscard]] std::optional<std::uint16_t> engine_of(pid_t thread) const;

  [[nodiscard]] std::uint64_t count() const { return count_; }
  [[nodiscard]] bool lacks_any() const { return lacks_any_; }
  [[nodiscard]] std::uint64_t last_time() const { return last_time_; }

private:
  struct row {
    std::uint16_t engine = 0;
    bool is_running = false;
  };

  /// Later than every event so far, since a reader orders the engines' events by time alone.
  std::uint64_t stamp(std::uint64_t time) { return last_time_ = std::max(time, last_time_ + 1); }
  void resume();
  void begin(std::uint64_t time, const step& first);
  void end_engine(std::uint16_t engine, std::uint64_t time);
  void publish(pid_t thread, std::uint16_t engine);

  std::map<std::uint32_t, row> by_context_;
  std::set<std::uint16_t> free_engines_;
  std::vector<std::string> events_{trace::max_engines};
  std::uint64_t last_time_ = 0;
  std::uint64_t count_ = 0;
  bool is_paused_ = false;
  bool lacks_any_ = false;

  mutable std::mutex mutex_;
  std::unordered_map<pid_t, std::uint16_t> by_thread_;
  std::array<std::deque<pid_t>, trace::max_engines> latest_threads_;
};

} // namespace tscope::observer

// Keeps a job's latest facts, and writes them as a log: when a thread asks, on SIGUSR2, and at the
// end. The hooks' events stay in their rings until then.
//
// The facts that are dropped go through a `job_threads` whose events are thrown away. A log is made
// by a copy of that, from the facts that are kept.
#pragma once

#include "recorder/flight/ring_log.hpp"
#include "recorder/output/job_log.hpp"

namespace tscope::recorder {

class flight_recorder final : public job_log {
public:
  /// All must outlive it.
  flight_recorder(const job_threads::manner& wanted, log_destination& destination,
                  job_sources& sources, namer& names);

  bool add(reading fresh) override;
  log_outcome close(reading last, std::string_view reason) override;

  /// Any thread may set it.
  static inline std::atomic<bool> is_snapshot_wanted{false};

private:
  struct kept_reading {
    std::uint64_t time;
    facts of_threads;
    /// What the kernel's facts and the hooks' events would take in a log.
    std::size_t size;
    std::size_t size_of_events;
  };

  using writer = std::function<void(std::string_view)>;

  void keep(reading fresh);
  void drop_oldest();
  void serve(joined_process& asking);
  bool write_snapshot(const std::string& path);
  std::string numbered_path();
  /// `ending` is why the log ends, or nothing while it goes on.
  log_outcome write_log(facts of_rings, eventlog::time_window window,
                        std::optional<std::string_view> ending, const writer& write);

  job_threads past_;
  std::uint64_t past_until_ = 0;
  std::deque<kept_reading> readings_;
  std::size_t size_ = 0;
  std::size_t size_of_events_ = 0;
  /// The most threads that a round has found.
  std::size_t most_threads_ = 1;
  log_destination* destination_;
  job_sources* sources_;
  namer* names_;
  /// All that each log starts with.
  std::string opening_ = opening_of_log();
  unsigned last_number_ = 0;
};

} // namespace tscope::recorder

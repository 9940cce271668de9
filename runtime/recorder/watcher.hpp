// A thread that waits for all that cannot ring the doorbell: the kernel's rings, signals, and
// whoever started the recorder. The main thread may be held up by a slow file for long.
//
// ts-record says "reaped PID CPU KERNEL FAULTS" of each process that it has reaped, and then of the
// program "ended HOW". A program that has started its own recorder says "joined".
#pragma once

#include "recorder/output/job_log.hpp"

namespace tscope::recorder {

/// It must last until the process ends.
class watcher {
public:
  struct news {
    facts reaped;
    /// "exit", or the name of a signal.
    std::optional<std::string> ending;
    bool is_asked_to_stop = false;
    /// Whoever started us has gone, or has no more to say.
    bool has_hung_up = false;
  };

  /// Before there are other threads, which would take the signals.
  watcher();

  /// For rings to be added to.
  [[nodiscard]] int poller() const { return poller_; }
  /// Both must last.
  void start(perf_records& rings, log_destination& destination, pid_t root);
  /// Only `reaped` is given once.
  news take_news();

private:
  void watch(int descriptor) const;
  void take_message();
  void take_signal();

  int poller_;
  int signals_ = -1;
  std::mutex mutex_;
  news news_;
};

} // namespace tscope::recorder

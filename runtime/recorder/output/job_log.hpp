// Where a job's readings go: to a file as they come, or to a flight recorder.
#pragma once

#include "recorder/output/blocks.hpp"
#include "recorder/sources/job_sources.hpp"
#include "trace/output/log_file.hpp"

namespace tscope::recorder {

/// What a closed log turned out to hold.
struct log_outcome {
  bool is_whole = false;
  std::uint64_t duration = 0;
  std::uint64_t threads = 0;
  std::uint64_t processes = 0;
  /// The commands of those that had not ended, by pid.
  std::map<pid_t, std::string> survivors;
};

/// A regular file stays a whole log through each write.
class log_destination final : trace::write_watcher {
public:
  /// The last `provisional_size` bytes stay only until the next call. False from a failure on.
  bool append(std::string_view bytes, std::size_t provisional_size);

  trace::log_file file;
  /// From then on, a reader that has stalled is not waited for without end. Any thread may set it.
  std::atomic<bool> is_end_near{false};

private:
  void note_progress() override { ++trace::tracer.progress; }
  bool gives_up() override { return is_end_near && timeout_.is_over(); }

  trace::piece_list pieces_;
  trace::stall_timeout timeout_;
  bool has_failed_ = false;
};

class job_log {
public:
  virtual ~job_log() = default;

  /// False if the file has failed.
  virtual bool add(reading fresh) = 0;
  virtual log_outcome close(reading last, std::string_view reason) = 0;
};

/// Waits for the names of all that has been read, and shows meanwhile that the recorder lives.
void await_names(namer& names);
log_outcome outcome_of(const job_threads& threads, std::uint64_t duration, bool is_whole);

} // namespace tscope::recorder

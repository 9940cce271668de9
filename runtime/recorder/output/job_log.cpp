#include "recorder/output/job_log.hpp"

namespace tscope::recorder {

bool log_destination::append(std::string_view bytes, std::size_t provisional_size) {
  pieces_.clear();
  pieces_.add(bytes);
  has_failed_ = has_failed_ || (!bytes.empty() && !file.append(pieces_, provisional_size, *this));
  return !has_failed_;
}

void await_names(namer& names) {
  while (!names.catch_up(trace::stall_timeout::step)) ++trace::tracer.progress;
}

log_outcome outcome_of(const job_threads& threads, std::uint64_t duration, bool is_whole) {
  return {is_whole, duration, threads.rows.threads_shown(), threads.history.processes(),
          threads.history.live_commands()};
}

} // namespace tscope::recorder

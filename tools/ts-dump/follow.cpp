#include "ts-dump/follow.hpp"

#include <system_error>

#include <poll.h>
#include <unistd.h>

namespace tscope::tools {
namespace {

/// Throws if the reader of our output has left meanwhile.
void wait_a_moment() {
  pollfd out{.fd = STDOUT_FILENO, .events = 0, .revents = 0};
  if (poll(&out, 1, 50) > 0) throw std::system_error(std::make_error_code(std::errc::broken_pipe));
}

} // namespace

void wait_for_header(log_input& log) {
  while (log.can_seek() && !log.has_whole_header()) wait_a_moment();
}

void follow(log_input& log, const std::string& path,
            const std::function<void(const eventlog::event&)>& use) {
  eventlog::scanner& events = log.scanner();
  bool may_grow = log.can_seek();
  bool has_retried = false;
  for (eventlog::event each;;) {
    const auto place = events.where();
    const std::uint64_t faults_before = events.fault_count();
    const bool has_event = events.next(each);
    const bool has_fault =
        events.fault_count() != faults_before && events.fault_count() == events.faults().size();
    // The tracer replaces its provisional end, and a read at that moment can look like damage.
    const bool is_at_growing_end = has_event ? each.kind == eventlog::id_of("log_unfinished")
                                             : has_fault && events.faults().back().is_cut;
    if (may_grow && (is_at_growing_end || (has_fault && !has_retried))) {
      wait_a_moment();
      may_grow = !eventlog::dialect(events.declared()).locks_its_file() || is_being_written(path);
      has_retried = !is_at_growing_end;
      events.retry_from(place);
      continue;
    }
    if (!has_event) return;
    has_retried = false;
    use(each);
  }
}

} // namespace tscope::tools

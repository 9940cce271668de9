#include "recorder/host_watch.hpp"

#include "trace/session/flusher.hpp"
#include "trace/shared/shared_state.hpp"

#include <string>
#include <thread>

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>

namespace tscope::recorder {

int reopen_arena(int inherited) {
  const int own = open(("/proc/self/fd/" + std::to_string(inherited)).c_str(), O_RDWR | O_CLOEXEC);
  if (own >= 0) close(inherited);
  return own;
}

void host_watch::start(int arena) try {
  // The host's lock lasts as long as its mapping.
  std::thread([this, arena] {
    if (flock(arena, LOCK_EX) == 0) note_gone();
  }).detach();

  // A child that was made without fork's handlers keeps that mapping too.
  const auto host = static_cast<int>(syscall(SYS_pidfd_open, trace::tracer.process, 0));
  if (host < 0) return;
  std::thread([this, host] {
    pollfd ending{.fd = host, .events = POLLIN, .revents = 0};
    if (poll(&ending, 1, -1) == 1) note_gone();
  }).detach();
} catch (const std::system_error& error) {
  throw std::system_error(error.code(), "cannot start a thread");
}

void host_watch::note_gone() {
  std::uint64_t unset = 0;
  gone_at_.compare_exchange_strong(unset, trace::tracer.now() + 1);
  // From here on, a reader that has stalled is not waited for without end.
  using trace::phase;
  for (phase before : {phase::recording, phase::paused})
    if (trace::tracer.phase.compare_exchange_strong(before, phase::closing))
      trace::tracer.flusher.closed_while_paused = before == phase::paused;
  trace::wake_flusher();
}

} // namespace tscope::recorder

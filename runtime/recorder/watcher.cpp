#include "recorder/watcher.hpp"

#include "recorder/flight/flight_recorder.hpp"
#include "trace/session/flusher.hpp"

#include <sys/epoll.h>
#include <sys/signalfd.h>

#include <csignal>
#include <thread>

namespace tscope::recorder {

watcher::watcher() : poller_(epoll_create1(EPOLL_CLOEXEC)) {
  sigset_t awaited;
  sigemptyset(&awaited);
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGUSR2}) sigaddset(&awaited, number);
  signals_ = signalfd(-1, &awaited, SFD_CLOEXEC | SFD_NONBLOCK);
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
}

void watcher::watch(int descriptor) const {
  epoll_event readable{.events = EPOLLIN, .data = {.fd = descriptor}};
  epoll_ctl(poller_, EPOLL_CTL_ADD, descriptor, &readable);
}

void watcher::start(perf_records& rings, log_destination& destination, pid_t root) {
  // Without it, the census finds the end a little later.
  const auto root_handle = static_cast<int>(syscall(SYS_pidfd_open, root, 0));
  for (const int each : {STDIN_FILENO, signals_, root_handle}) watch(each);
  std::thread([this, &rings, &destination, root_handle] {
    for (epoll_event ready{};;) {
      if (epoll_wait(poller_, &ready, 1, -1) != 1) continue;
      if (ready.data.fd < 0) {
        rings.drain();
        continue;
      }
      const std::lock_guard lock(mutex_);
      if (ready.data.fd == STDIN_FILENO) take_message();
      if (ready.data.fd == signals_) take_signal();
      if (ready.data.fd == root_handle) close(root_handle);
      if (ready.data.fd == root_handle || news_.ending || news_.is_asked_to_stop)
        destination.is_end_near = true;
      trace::wake_flusher();
    }
  }).detach();
}

void watcher::take_message() {
  std::array<char, 128> text{};
  if (recv(STDIN_FILENO, text.data(), text.size() - 1, 0) <= 0) {
    news_.has_hung_up = true;
    epoll_ctl(poller_, EPOLL_CTL_DEL, STDIN_FILENO, nullptr);
  }
  std::istringstream words(text.data());
  std::string kind;
  words >> kind;
  if (kind == "ended") words >> news_.ending.emplace();
  if (waited wait{}; kind == "reaped" && words >> wait.child >> wait.used.cpu >>
                                             wait.used.in_kernel >> wait.used.page_faults)
    news_.reaped.push_back({trace::tracer.now(), 0, 0, wait});
}

void watcher::take_signal() {
  signalfd_siginfo signal{};
  if (read(signals_, &signal, sizeof signal) != sizeof signal) return;
  if (signal.ssi_signo == SIGUSR2)
    flight_recorder::is_snapshot_wanted = true;
  else
    news_.is_asked_to_stop = true;
}

watcher::news watcher::take_news() {
  const std::lock_guard lock(mutex_);
  news copy = news_;
  news_.reaped.clear();
  return copy;
}

} // namespace tscope::recorder

// Waiting for several descriptors, of which some may be the process's own pipes.
#include "adapters/common/call_chain.hpp"
#include "adapters/pthread/pipes.hpp"
#include "adapters/pthread/spins.hpp"
#include "adapters/pthread/waits.hpp"

#include <algorithm>
#include <csignal>
#include <span>

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

using namespace tscope::adapters;

namespace {

/// The kernel refuses a bad pointer where reading it would crash. So a set that is not on the stack
/// is read only once the kernel has taken it.
struct accepted_set {
  const void* start = nullptr;
  std::size_t size = 0;

  [[nodiscard]] bool covers(accepted_set other) const {
    return is_in_callers_frames(other.start, other.size) ||
           (other.start == start && other.size <= size);
  }
};

[[gnu::tls_model("initial-exec")]] constinit thread_local std::array<accepted_set, 2> accepted{};

bool may_be_some_time(const timespec* limit) {
  return !is_in_callers_frames(limit, sizeof *limit) || is_some_time(limit);
}

/// For as long as it lives, a transfer at the other end of these pipes wakes whoever sleeps on it.
class pipe_watch {
public:
  pipe_watch(const pollfd* set, nfds_t count) : sets_{{{set, count * sizeof *set}}} {
    if (!has_made_pipes() || count > end_by_descriptor.size() || !accepted[0].covers(sets_[0]))
      return;
    for (const pollfd& each : std::span(set, count)) {
      if ((each.events & POLLIN) != 0) add(each.fd, transfer::in);
      if ((each.events & POLLOUT) != 0) add(each.fd, transfer::out);
    }
  }

  pipe_watch(int count, const fd_set* in, const fd_set* out) {
    if (!has_made_pipes()) return;
    count = std::clamp(count, 0, FD_SETSIZE);
    for (const auto& [way, set] : {std::pair{transfer::in, in}, {transfer::out, out}}) {
      const auto index = static_cast<std::size_t>(way);
      sets_[index] = {set, static_cast<std::size_t>(count + 7) / 8};
      if (set == nullptr || !accepted[index].covers(sets_[index])) continue;
      for (int each = 0; each < count; ++each)
        if (FD_ISSET(each, set)) add(each, way);
    }
  }

  [[nodiscard]] int note_result(int result) const {
    if (result >= 0) accepted = sets_;
    return result;
  }

  pipe_watch(const pipe_watch&) = delete;
  pipe_watch& operator=(const pipe_watch&) = delete;

  ~pipe_watch() {
    for (pipe_side* each : std::span(watched_).first(count_)) {
      const void* own = this;
      each->poller.compare_exchange_strong(own, nullptr);
    }
  }

  [[nodiscard]] const void* object() const { return count_ != 0 ? this : nullptr; }

private:
  void add(int descriptor, transfer way) {
    pipe_end* const end = own_pipe(descriptor);
    if (end == nullptr || count_ == watched_.size()) return;
    (watched_[count_++] = &end->side(way))->poller = this;
  }

  std::array<pipe_side*, 32> watched_; // NOLINT(cppcoreguidelines-pro-type-member-init)
  std::size_t count_ = 0;
  std::array<accepted_set, 2> sets_{};
};

} // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INTERPOSE_POLL(may_block, watched, name, parameters, arguments)                            \
  INTERPOSE(int, name, parameters) {                                                               \
    if (!(may_block)) return after_poll(next_##name.get() arguments, CALLER);                      \
    const pipe_watch watch watched;                                                                \
    return watch.note_result(sleeping_on(watch.object(), TSCOPE_STOP_POLL, CALLER,                 \
                                         next_##name WITH_ARGUMENTS arguments));                   \
  }

#define INTERPOSE_EPOLL(may_block, name, parameters, arguments)                                    \
  INTERPOSE(int, name, parameters) {                                                               \
    if (!(may_block)) return after_poll(next_##name.get() arguments, CALLER);                      \
    return sleeping_on(has_made_pipes() ? epoll_object(set) : nullptr, TSCOPE_STOP_POLL, CALLER,   \
                       next_##name WITH_ARGUMENTS arguments);                                      \
  }
// NOLINTEND(bugprone-macro-parentheses)

// The names with underscores are what _FORTIFY_SOURCE calls.
// clang-format off
// NOLINTBEGIN(bugprone-reserved-identifier)
INTERPOSE_POLL(timeout != 0, (set, count), poll, (pollfd* set, nfds_t count, int timeout), (set, count, timeout))
INTERPOSE_POLL(timeout != 0, (set, count), __poll_chk,
               (pollfd* set, nfds_t count, int timeout, size_t room), (set, count, timeout, room))
INTERPOSE_POLL(is_some_time(limit), (set, count), ppoll,
               (pollfd* set, nfds_t count, const timespec* limit, const sigset_t* mask), (set, count, limit, mask))
INTERPOSE_POLL(is_some_time(limit), (set, count), __ppoll_chk,
               (pollfd* set, nfds_t count, const timespec* limit, const sigset_t* mask, size_t room),
               (set, count, limit, mask, room))
INTERPOSE_POLL(is_some_time(limit), (count, in, out), select,
               (int count, fd_set* in, fd_set* out, fd_set* errors, timeval* limit), (count, in, out, errors, limit))
INTERPOSE_POLL(is_some_time(limit), (count, in, out), pselect,
               (int count, fd_set* in, fd_set* out, fd_set* errors, const timespec* limit, const sigset_t* mask),
               (count, in, out, errors, limit, mask))
INTERPOSE_EPOLL(timeout != 0, epoll_wait,
                (int set, epoll_event* events, int count, int timeout), (set, events, count, timeout))
INTERPOSE_EPOLL(timeout != 0, epoll_pwait,
                (int set, epoll_event* events, int count, int timeout, const sigset_t* mask),
                (set, events, count, timeout, mask))
INTERPOSE_EPOLL(may_be_some_time(limit), epoll_pwait2,
                (int set, epoll_event* events, int count, const timespec* limit, const sigset_t* mask),
                (set, events, count, limit, mask))
// NOLINTEND(bugprone-reserved-identifier)
// clang-format on

// Waiting for several descriptors. Those that are ready afterwards say what ended the wait.
#include "adapters/common/call_chain.hpp"
#include "adapters/pthread/descriptors.hpp"
#include "adapters/pthread/spins.hpp"

#include <cerrno>
#include <csignal>
#include <span>

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

using namespace tscope;
using namespace tscope::adapters;

namespace {

/// The kernel refuses a bad pointer where reading it would crash.
bool may_be_some_time(const timespec* limit) {
  return !is_in_callers_frames(limit, sizeof *limit) || is_some_time(limit);
}

class ready_descriptors {
public:
  /// One that has input is mostly writable too, and was so all along.
  void add(int descriptor, bool has_input) {
    if (left_ == 0) return;
    --left_;
    wait.note_waker(key_awaited(descriptor, has_input ? transfer::in : transfer::out));
  }

  channel_wait wait;

private:
  /// The others have mostly become ready while the thread waited for a CPU.
  unsigned left_ = 8;
};

void add_ready(ready_descriptors& ready, int /*result*/, const pollfd* set, nfds_t count) {
  for (const pollfd& each : std::span(set, count))
    if (each.revents != 0) ready.add(each.fd, each.revents != POLLOUT);
}

void add_ready(ready_descriptors& ready, int /*result*/, int count, const fd_set* in,
               const fd_set* out) {
  for (int each = 0; each < std::min(count, FD_SETSIZE); ++each) {
    const bool has_input = in != nullptr && FD_ISSET(each, in);
    if (has_input || (out != nullptr && FD_ISSET(each, out))) ready.add(each, has_input);
  }
}

/// An event of epoll's has only the program's word for its descriptor. By a hash of that and the
/// set, each entry has more of the hash, and the descriptor.
constinit std::array<std::atomic<std::uint32_t>, 1U << 16U> watched{};

std::pair<std::atomic<std::uint32_t>*, std::uint32_t> entry_and_tag(int set,
                                                                    const epoll_event& event) {
  const std::uint64_t hash = mixed(static_cast<unsigned>(set), event.data.u64);
  return {&watched[hash % watched.size()], static_cast<std::uint32_t>(hash >> 48U | 1U) << 16U};
}

void add_ready(ready_descriptors& ready, int result, int set, const epoll_event* events) {
  for (const epoll_event& each : std::span(events, static_cast<std::size_t>(result))) {
    const auto [entry, tag] = entry_and_tag(set, each);
    if (const std::uint32_t descriptor = *entry ^ tag; descriptor < most_descriptors)
      ready.add(static_cast<int>(descriptor), each.events != EPOLLOUT);
  }
}

template <class... Sets> int note_result(ready_descriptors& ready, int result, Sets... sets) {
  if (result < 0 && errno == EINTR) ready.wait.end(own_signals);
  if (result > 0 && ready.wait.has_lasted()) add_ready(ready, result, sets...);
  return result;
}

} // namespace

INTERPOSE(int, epoll_ctl, (int set, int operation, int descriptor, epoll_event* wanted)) {
  const int result = next_epoll_ctl.get()(set, operation, descriptor, wanted);
  if (result == 0 && operation != EPOLL_CTL_DEL &&
      static_cast<unsigned>(descriptor) < most_descriptors) {
    const auto [entry, tag] = entry_and_tag(set, *wanted);
    entry->store(tag | static_cast<std::uint32_t>(descriptor), std::memory_order_relaxed);
  }
  return result;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INTERPOSE_POLL(may_block, sets, name, parameters, arguments)                               \
  INTERPOSE(int, name, parameters) {                                                               \
    if (!(may_block)) return after_poll(next_##name.get() arguments, CALLER);                      \
    ready_descriptors ready;                                                                       \
    return note_result(ready,                                                                      \
                       sleeping_on(nullptr, TSCOPE_STOP_POLL, CALLER,                              \
                                   next_##name WITH_ARGUMENTS arguments) WITH_ARGUMENTS sets);     \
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
INTERPOSE_POLL(timeout != 0, (set, events), epoll_wait,
                (int set, epoll_event* events, int count, int timeout), (set, events, count, timeout))
INTERPOSE_POLL(timeout != 0, (set, events), epoll_pwait,
                (int set, epoll_event* events, int count, int timeout, const sigset_t* mask),
                (set, events, count, timeout, mask))
INTERPOSE_POLL(may_be_some_time(limit), (set, events), epoll_pwait2,
                (int set, epoll_event* events, int count, const timespec* limit, const sigset_t* mask),
                (set, events, count, limit, mask))
// NOLINTEND(bugprone-reserved-identifier)
// clang-format on

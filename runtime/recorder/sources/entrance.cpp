#include "recorder/sources/entrance.hpp"

#include "kernel/proc_ids.hpp"
#include "trace/shared/shared_state.hpp"

#include <sys/mman.h>
#include <sys/random.h>
#include <sys/shm.h>

#include <cstring>
#include <system_error>

namespace tscope::recorder {
namespace {

using trace::tracer;

void require(bool is_done, const char* otherwise) {
  if (!is_done) throw std::system_error(errno, std::generic_category(), otherwise);
}

/// Linux lets a segment be attached after its removal, so nothing is ever left behind. A process of
/// any user can attach it, with no descriptor.
std::pair<int, void*> make_segment(std::size_t size, int mode, void* place) {
  const int id = shmget(IPC_PRIVATE, size, mode);
  require(id >= 0, "cannot make System V shared memory");
  void* const pages = shmat(id, place, place != nullptr ? SHM_REMAP : 0);
  shmctl(id, IPC_RMID, nullptr);
  require(pages != MAP_FAILED, "cannot map System V shared memory");
  return {id, pages};
}

/// From now on the job can tell if we die.
void show_life() {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(&tracer.recorder_life, &attributes);
  pthread_mutex_lock(&tracer.recorder_life);
}

std::uint64_t random_number() {
  std::uint64_t number = 0;
  require(getrandom(&number, sizeof number, 0) == sizeof number, "cannot get a random number");
  return number;
}

} // namespace

entrance::entrance()
    : address_{.process = static_cast<std::uint64_t>(getpid()),
               .socket = random_number(),
               .secret = random_number(),
               .layout = trace::layout_of_build,
               .confinement = kernel::confinement_of_this_process()},
      listener_(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  sockaddr_un name{};
  const socklen_t size = address_.store_socket(name);
  require(listener_ >= 0 && bind(listener_, reinterpret_cast<sockaddr*>(&name), size) == 0 &&
              listen(listener_, SOMAXCONN) == 0,
          "cannot make a socket for the job");
  const auto [state, pages] =
      make_segment(sizeof(trace::job_state), 0644, static_cast<trace::job_state*>(&tracer));
  new (pages) trace::job_state;
  address_.job_state = static_cast<std::uint64_t>(state);
  const auto [doorbell, its_pages] = make_segment(sizeof(trace::doorbell), 0666, nullptr);
  tracer.doorbell_segment = doorbell;
  trace::bell = new (its_pages) trace::doorbell;
  show_life();
}

bool entrance::receive(int connection, std::vector<arrival>& into) const {
  static std::array<char, std::size_t{64} << 10U> rest;
  arrival fresh{.process = 0, .head = {}, .rest = {}, .descriptor = -1};
  std::array<iovec, 2> parts{{{&fresh.head, sizeof fresh.head}, {rest.data(), rest.size()}}};
  alignas(cmsghdr) std::array<char, CMSG_LEN(sizeof(int))> control{};
  msghdr message{};
  message.msg_iov = parts.data();
  message.msg_iovlen = parts.size();
  message.msg_control = control.data();
  message.msg_controllen = control.size();
  const ssize_t size = recvmsg(connection, &message, MSG_CMSG_CLOEXEC);
  if (size < 0 && errno == EAGAIN) return false;
  if (size >= 0 && message.msg_controllen == control.size())
    std::memcpy(&fresh.descriptor, &control[CMSG_LEN(0)], sizeof fresh.descriptor);
  ucred sender{};
  socklen_t sender_size = sizeof sender;
  getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &sender, &sender_size);
  close(connection);
  if (std::cmp_less(size, sizeof fresh.head) || fresh.head.secret != address_.secret) {
    if (fresh.descriptor >= 0) close(fresh.descriptor);
    return true;
  }
  fresh.process = sender.pid;
  fresh.rest.assign(rest.data(), static_cast<std::size_t>(size) - sizeof fresh.head);
  into.push_back(std::move(fresh));
  return true;
}

std::vector<arrival> entrance::take_arrivals() {
  // Anyone can connect, and then say nothing.
  constexpr std::size_t most_silent = 128;
  std::vector<arrival> arrivals;
  std::erase_if(connections_, [&](int each) { return receive(each, arrivals); });
  for (int fresh = 0;
       arrivals.size() < most_at_once &&
       (fresh = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0;) {
    if (!receive(fresh, arrivals)) connections_.push_back(fresh);
    if (connections_.size() <= most_silent) continue;
    close(connections_.front());
    connections_.erase(connections_.begin());
  }
  return arrivals;
}

bool entrance::is_state_in_use() const {
  shmid_ds state{};
  return shmctl(static_cast<int>(address_.job_state), IPC_STAT, &state) == 0 &&
         state.shm_nattch > 1;
}

} // namespace tscope::recorder

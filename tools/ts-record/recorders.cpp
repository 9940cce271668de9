#include "ts-record/recorders.hpp"

#include "common/command.hpp"
#include "kernel/proc_ids.hpp"
#include "support/supervisor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <random>
#include <sstream>
#include <utility>

#include <poll.h>
#include <unistd.h>

namespace tscope::tools {
namespace {

bool is_alive(pid_t process) {
  std::string status;
  std::getline(std::ifstream((kernel::folder_of(process) << "/stat").c_str()), status, '\0');
  const std::size_t name_end = status.rfind(") ");
  if (name_end == std::string::npos) return false;
  // It is also a zombie while its other threads outlive the first.
  std::istringstream fields(status.substr(name_end + 2));
  std::array<std::string, 18> up_to_threads;
  for (std::string& each : up_to_threads) fields >> each;
  return up_to_threads.front() != "Z" || up_to_threads.back() != "1";
}

ucred peer_of(int connection) {
  ucred peer{.pid = 0, .uid = ~uid_t{0}, .gid = 0};
  socklen_t size = sizeof peer;
  getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer;
}

/// Any user can reach an abstract socket, and we rename and remove the files that we are told of.
bool is_own_user(int connection) {
  return peer_of(connection).uid == geteuid();
}

} // namespace

recorders::recorders()
    : name_(fmt::format("tscope-{}-{:x}", getpid(), std::random_device()())),
      listener_(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  const socket_address address(name_);
  if (listener_ < 0 || bind(listener_, address.get(), address.size) != 0 ||
      listen(listener_, SOMAXCONN) != 0)
    throw std::system_error(errno, std::generic_category(),
                            "cannot make a socket for the recorders");
}

std::vector<recorded_log> recorders::follow(child& program) {
  for (;;) {
    if (!program.take_signals()) break;
    accept_new();
    // In the order of their coming, so that the log before an exec is known before the one after.
    for (connection& peer : connections_)
      if (!read_from(peer)) end_connection(peer);
    std::erase_if(connections_, [](const connection& peer) { return peer.descriptor < 0; });
    if (program.take_kept_signal()) ask_for_snapshots();
    if (program.has_ended()) {
      answer(program.pid(), fmt::format("{} {}", program.ending(), program.children_cpu()));
      if (!awaits_any()) break;
    }
    std::vector<pollfd> watched{{program.descriptor(), POLLIN, 0}, {listener_, POLLIN, 0}};
    for (const connection& peer : connections_) watched.push_back({peer.descriptor, POLLIN, 0});
    poll(watched.data(), watched.size(), -1);
  }
  for (recorded_log& each : logs_)
    if (!each.has_recorder) each.is_closed = each.ended_in_exec || !is_alive(each.process);
  return logs_;
}

void recorders::end_connection(connection& peer) {
  close(std::exchange(peer.descriptor, -1));
  if (!peer.log || logs_[*peer.log].is_closed) return;
  recorded_log& log = logs_[*peer.log];
  log.is_closed = log.is_partial = true;
  warn_once(death_of_recorder(log.process).c_str());
}

void recorders::ask_for_snapshots() const {
  for (const connection& peer : connections_)
    if (const pid_t recorder = peer.log ? peer_of(peer.descriptor).pid : 0; recorder > 0)
      kill(recorder, SIGUSR2);
}

void recorders::warn_once(const std::string& warning) {
  if (warnings_.insert(warning).second) tell(warning);
}

void recorders::accept_new() {
  for (int fresh = 0;
       (fresh = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0;) {
    if (is_own_user(fresh))
      connections_.push_back({fresh, std::nullopt});
    else
      close(fresh);
  }
}

bool recorders::read_from(connection& peer) {
  for (std::array<char, 8192> message{};;) {
    const ssize_t size = recv(peer.descriptor, message.data(), message.size(), 0);
    // A recorder that had no use for our answer resets the connection, with its own still to read.
    if (size < 0 && errno == ECONNRESET) continue;
    if (size <= 0) return size < 0 && errno == EAGAIN;
    take_message(peer, {message.data(), static_cast<std::size_t>(size)});
  }
}

void recorders::take_message(connection& peer, std::string_view message) {
  std::istringstream rest(std::string(message.substr(message.find(' ') + 1)));
  if (message.starts_with(log_opened_message) || message.starts_with(own_log_message)) {
    recorded_log log;
    log.has_recorder = message.starts_with(log_opened_message);
    std::getline((rest >> log.process).ignore(), log.path, '\0');
    answer(log.process, "exec");
    for (recorded_log& earlier : logs_)
      earlier.ended_in_exec = earlier.ended_in_exec || earlier.process == log.process;
    if (log.has_recorder) peer.log = logs_.size();
    logs_.push_back(log);
  } else if (message.starts_with(log_closed_message) && peer.log) {
    recorded_log& log = logs_[*peer.log];
    rest >> log.threads >> log.duration_ns >> log.is_partial >> log.processes;
    log.is_closed = true;
  } else if (std::string warning; std::getline(rest, warning)) {
    warn_once(warning);
  }
}

void recorders::answer(pid_t process, const std::string& ending) {
  for (connection& peer : connections_)
    if (peer.log && logs_[*peer.log].process == process &&
        !std::exchange(peer.has_been_answered, true))
      send(peer.descriptor, ending.data(), ending.size(), MSG_NOSIGNAL);
}

bool recorders::awaits_any() const {
  return std::ranges::any_of(connections_, [this](const connection& peer) {
    return peer.log && (peer.has_been_answered || !is_alive(logs_[*peer.log].process));
  });
}

} // namespace tscope::tools

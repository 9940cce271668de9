// A recorder's side of supervisor.hpp.
#pragma once

#include "support/supervisor.hpp"
#include "trace/shared/shared_state.hpp"

#include <optional>
#include <sstream>
#include <string>

#include <poll.h>

namespace tscope::recorder {

class supervisor_link {
public:
  struct ending {
    /// "exit", "exec", or the name of a signal.
    std::string how;
    /// Of the children that it had waited for.
    std::uint64_t children_cpu = 0;
  };

  /// It says that the log is open.
  explicit supervisor_link(std::string_view path) : connection_(connect_to_supervisor()) {
    send_to_supervisor(connection_, log_opened_message,
                       std::to_string(trace::tracer.process) + " " + std::string(path));
  }

  /// Only its parent learns how a process ended, so ts-record can tell that of the program alone.
  [[nodiscard]] std::optional<ending> await_ending() const {
    constexpr int longest_wait_ms = 2000;
    std::array<char, 64> answer{};
    pollfd source{.fd = connection_, .events = POLLIN, .revents = 0};
    if (recorded_program() != trace::tracer.process || connection_ < 0 ||
        poll(&source, 1, longest_wait_ms) != 1 ||
        recv(connection_, answer.data(), answer.size() - 1, 0) <= 0)
      return std::nullopt;
    ending told;
    std::istringstream(answer.data()) >> told.how >> told.children_cpu;
    return told;
  }

  void tell_of_close(std::uint64_t threads, std::uint64_t duration, std::uint64_t processes) const {
    send_to_supervisor(connection_, log_closed_message,
                       std::to_string(threads) + " " + std::to_string(duration) +
                           (trace::tracer.flusher.has_failed ? " 1 " : " 0 ") +
                           std::to_string(processes));
  }

private:
  int connection_;
};

} // namespace tscope::recorder

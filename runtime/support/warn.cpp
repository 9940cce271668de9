#include "support/warn.hpp"

#include "support/host_guard.hpp"
#include "support/recorder_link.hpp"

#include <cstring>

#include <poll.h>
#include <unistd.h>

namespace tscope {

fixed_text<1024> warning_line(std::string_view text) {
  fixed_text<1024> line;
  line << "tscope: ";
  // Paths and variables are the user's text, and must not steer the terminal.
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    const bool is_c1_control =
        byte == 0xc2 && at + 1 < text.size() && static_cast<unsigned char>(text[at + 1]) < 0xa0;
    at += is_c1_control ? 1 : 0;
    line << (byte < ' ' || byte == 0x7f || is_c1_control ? '?' : text[at]);
  }
  line << '\n';
  return line;
}

void write_warning(std::string_view text) {
  if (tell_recorder(text)) return;
  const fixed_text<1024> line = warning_line(text);
  const host_guard guard;
  const write_signal_guard no_signals;
  // Standard error may be a pipe that nobody reads.
  pollfd destination{.fd = STDERR_FILENO, .events = POLLOUT, .revents = 0};
  if (poll(&destination, 1, 100) <= 0) return;
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, line.c_str(), line.view().size());
}

std::string_view describe_error(int error) {
  const char* description = strerrordesc_np(error);
  return description != nullptr ? description : "unknown error";
}

} // namespace tscope

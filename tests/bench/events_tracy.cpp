// Tracy's zones, to a sink that discards them. Its client announces itself on the network, so this
// runs only in a network namespace of its own.
#include "tests/bench/event_loop.hpp"

#include <common/TracyProtocol.hpp>
#include <tracy/Tracy.hpp>

#include <array>
#include <cstring>

#include <netinet/in.h>
#include <unistd.h>

namespace {

void discard_all() {
  const sockaddr_in client{.sin_family = AF_INET,
                           .sin_port = htons(8086),
                           .sin_addr = {htonl(INADDR_LOOPBACK)},
                           .sin_zero = {}};
  const int sink = socket(AF_INET, SOCK_STREAM, 0);
  for (int tries = 0; connect(sink, reinterpret_cast<const sockaddr*>(&client), sizeof client) != 0;
       ++tries) {
    if (tries == 500) _exit(1);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  std::array<char, 12> greeting{'T', 'r', 'a', 'c', 'y', 'P', 'r', 'f'};
  const std::uint32_t version = tracy::ProtocolVersion;
  std::memcpy(&greeting[8], &version, sizeof version);
  if (write(sink, greeting.data(), greeting.size()) < 0) _exit(1);
  std::vector<char> discarded(std::size_t{1} << 20U);
  while (read(sink, discarded.data(), discarded.size()) > 0) {
  }
}

void zones(long events) {
  for (long done = 0; done < events; done += 2) {
    ZoneScoped;
  }
}

} // namespace

int main(int /*argc*/, char** argv) {
  std::thread(discard_all).detach();
  while (!TracyIsConnected) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  // Tracy is not charged for the backlog that it has yet to send.
  time_events(argv, zones, [] {});
  (void)std::fflush(stdout);
  _exit(0);
}

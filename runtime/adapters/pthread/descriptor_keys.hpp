// Which channels a descriptor leads to, by asking the kernel.
#pragma once

#include "support/channel_key.hpp"

#include <optional>

#include <sys/socket.h>

namespace tscope::adapters {

struct descriptor_keys {
  /// Of the data that comes in, and of that which goes out. For a file, the first is of its lock.
  channel_key inbound = 0;
  channel_key outbound = 0;
  bool is_channel = false;
};

/// Nothing if it is too early to tell, as for a socket that is still connecting.
std::optional<descriptor_keys> find_keys(int descriptor);

/// Of what listens or receives there, or 0 if that is another machine.
channel_key key_of_address(const sockaddr* address, socklen_t length);

} // namespace tscope::adapters

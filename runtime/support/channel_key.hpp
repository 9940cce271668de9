// A channel is anything through which one process can wake another: a direction of a pipe or a
// socket, a semaphore in shared memory, a file's lock, the signals of a process. Every process of a
// job works out the same key for it.
#pragma once

#include "format/hash.hpp"

#include <cstdint>

namespace tscope {

/// 0 is none. The top byte is free, and the lowest bit tells waiting for room from waiting for
/// data.
using channel_key = std::uint64_t;

enum class channel_family : std::uint8_t {
  file,
  eventfd,
  connection,
  address,
  memory,
  system_v,
  signals
};

constexpr channel_key key_of_channel(channel_family family, std::uint64_t first,
                                     std::uint64_t second = 0) {
  return (mixed(mixed(static_cast<std::uint64_t>(family), first), second) >> 8U | 2U) &
         ~std::uint64_t{1};
}

/// What a thread waits for in a transfer that signals this.
constexpr channel_key counterpart_of(channel_key key) {
  return key ^ 1U;
}

/// It stands for the signals of whichever process waits on it.
inline constexpr channel_key own_signals = 2;

/// With the key of its memory, it makes the id of a lock that processes share.
inline constexpr std::uint64_t shared_lock_bit = std::uint64_t{1} << 63U;

enum class signal_kind : std::uint8_t {
  read,  ///< which makes room, and may block
  write, ///< likewise
  post,  ///< it wakes a sleeper if there is one
  lock,  ///< it either takes something or releases it
  close  ///< it wakes only if it is the last
};

} // namespace tscope

// What is known of each descriptor. The kernel is asked once, at its first use. One that changes
// unseen costs at worst the cause of a wait.
#pragma once

#include "adapters/pthread/channels.hpp"

namespace tscope::adapters {

enum class transfer : std::uint8_t { in, out };

/// Bits.
enum descriptor_trait : std::uint8_t {
  is_known = 1,
  is_channel = 2,
  is_own_pipe = 4, ///< the job has made both of its ends
  is_client = 8,   ///< it has been accepted
  is_locked = 16
};

inline constexpr std::size_t most_descriptors = 1U << 16U;

[[gnu::visibility("hidden")]] extern constinit std::array<std::atomic<std::uint8_t>,
                                                          most_descriptors> descriptor_traits;
/// Whether the thread's last read or write was of a channel.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local bool is_at_channel;

/// If so, a read or write of it is no news to the recorder.
[[gnu::always_inline]] inline bool is_plain(int descriptor) {
  return descriptor_traits[static_cast<unsigned>(descriptor) % most_descriptors].load(
             std::memory_order_relaxed) == is_known &&
         !is_at_channel;
}

/// What a thread waits on until it can move data that way, or 0.
channel_key key_awaited(int descriptor, transfer way);

/// Signals the descriptor's channel, if it has one. Gives its traits.
unsigned begin_transfer(int descriptor, transfer way);

/// Before a call that takes or releases its lock. Gives what a wait for that is on.
channel_key note_use_of_lock(int descriptor);

/// For one that is new, or newly connected. It gives the descriptor.
int note_opening(int descriptor, unsigned traits);
void note_copy(int from, int to);
/// The end of the process closes them all.
void signal_closing_of_all();

} // namespace tscope::adapters

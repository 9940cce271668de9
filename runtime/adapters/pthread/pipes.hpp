// Pipes, socket pairs and eventfds that the process has made, through which its threads can wake
// each other. A descriptor that changes unseen costs at worst the cause of a wait.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace tscope::adapters {

enum class transfer : std::uint8_t { in, out };

/// Those who wait to move data one way at one end. Its address is what they sleep on.
struct pipe_side {
  /// What a thread sleeps on that watches it with `poll` or `select`, and one that uses `epoll`.
  std::atomic<const void*> poller{nullptr};
  std::atomic<const void*> epoll_set{nullptr};
};

struct pipe_end {
  std::array<pipe_side, 2> sides;
  /// An eventfd is its own.
  std::atomic<std::uint16_t> other_end{0};
  std::atomic<std::uint16_t> descriptors{0};

  pipe_side& side(transfer way) { return sides[static_cast<std::size_t>(way)]; }
  [[nodiscard]] pipe_end& other() const;
  /// Wakes those at the other end who wait for this.
  void announce(transfer way) const;
};

/// Indices of `pipe_ends`, or 0.
[[gnu::visibility("hidden")]] extern constinit std::array<std::atomic<std::uint16_t>, 1U << 16U>
    end_by_descriptor;
[[gnu::visibility("hidden")]] extern constinit std::array<pipe_end, 8192> pipe_ends;

/// Null unless the process has both ends.
inline pipe_end* own_pipe(int descriptor) {
  const auto index = static_cast<unsigned>(descriptor);
  if (index >= end_by_descriptor.size()) return nullptr;
  const std::uint16_t number = end_by_descriptor[index].load(std::memory_order_relaxed);
  if (number == 0) [[likely]]
    return nullptr;
  pipe_end& end = pipe_ends[number];
  return end.other().descriptors.load(std::memory_order_relaxed) != 0 ? &end : nullptr;
}

inline pipe_end& pipe_end::other() const {
  return pipe_ends[other_end.load(std::memory_order_relaxed)];
}

/// It has no other end, and stands for every connection that the process has accepted.
inline constexpr std::uint16_t end_of_clients = 1;

inline bool is_client(int descriptor) {
  const auto index = static_cast<unsigned>(descriptor);
  return index < end_by_descriptor.size() &&
         end_by_descriptor[index].load(std::memory_order_relaxed) == end_of_clients;
}

/// For what `accept` has given. It gives the descriptor.
int note_client(int descriptor);

/// What the threads that wait on an epoll set sleep on.
inline const void* epoll_object(int set) {
  return &end_by_descriptor[static_cast<unsigned>(set) % end_by_descriptor.size()];
}

/// If not, no poll need look for pipes.
bool has_made_pipes();

void note_copy(int from, int to);

} // namespace tscope::adapters

// Tells the recorder who signals a channel, and who has waited on one. It matches the two.
#pragma once

#include "adapters/pthread/waits.hpp"
#include "support/channel_key.hpp"

namespace tscope::adapters {

/// Before the call that may wake another, or after one that began at those ticks.
void signal_channel(channel_key key, signal_kind kind, std::uint64_t began = 0);

/// Made before a call that a channel may end.
class channel_wait {
public:
  /// If not, it is no wait in the log.
  [[nodiscard]] bool has_lasted() const {
    return began_ != 0 && has_context() && for_adapters::has_lasted(began_);
  }
  /// For one that has.
  void note_waker(channel_key key) const;
  void end(channel_key key) const {
    if (key != 0 && has_lasted()) note_waker(key);
  }

private:
  std::uint64_t began_ = has_context() ? for_adapters::ticks() : 0;
};

/// For a wait that gives 0 once it is woken. The key may be 0.
template <class Wait> [[gnu::always_inline]] inline auto waiting_on(channel_key key, Wait wait) {
  if (key == 0) [[likely]]
    return wait();
  const channel_wait timed;
  const auto result = wait();
  if (result == 0) timed.end(key);
  return result;
}

/// Of an object in memory that processes share, wherever each has mapped that. Otherwise 0.
channel_key key_of_memory(const volatile void* object);
/// Its page may come to be other memory.
void forget_memory(const volatile void* object);

} // namespace tscope::adapters

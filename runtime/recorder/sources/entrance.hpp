// Where a job's processes find their recorder: the memory that they all map, and the socket that
// they send their arenas to. See support/recorder_link.hpp.
#pragma once

#include "support/recorder_link.hpp"

#include <string>
#include <vector>

namespace tscope::recorder {

struct arrival {
  pid_t process;
  message_head head;
  std::string rest;
  /// The caller's to close, or -1.
  int descriptor;
};

class entrance {
public:
  /// Moves the job's state and the doorbell into shared memory, so no other thread may exist yet.
  /// Throws if that fails.
  entrance();

  [[nodiscard]] const recorder_address& address() const { return address_; }
  /// Each holds a descriptor.
  static constexpr std::size_t most_at_once = 128;

  /// In the order of their sending.
  std::vector<arrival> take_arrivals();
  /// Whether any other process maps the job's state.
  [[nodiscard]] bool is_state_in_use() const;

private:
  /// False if nothing has come yet.
  bool receive(int connection, std::vector<arrival>& into) const;

  recorder_address address_;
  int listener_;
  /// They have yet to send.
  std::vector<int> connections_;
};

} // namespace tscope::recorder

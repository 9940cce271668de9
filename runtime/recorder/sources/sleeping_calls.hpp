// Where a thread without hooks sleeps, and whose mutex it waits for. /proc gives its system call
// and stack pointer, and the rest is in its memory. That takes the right to ptrace it, but never
// stops it.
#pragma once

#include "recorder/stacks/namer.hpp"

namespace tscope::recorder {

class sleeping_calls {
public:
  /// The namer must outlive it.
  explicit sleeping_calls(namer& names) : names_(&names) {}

  /// Adds to what is known of the wait, unless that has ended meanwhile.
  void look_into(pid_t process, pid_t thread, seen_waiting& wait);
  [[nodiscard]] bool is_denied() const { return is_denied_; }

private:
  namer* names_;
  bool is_denied_ = false;
};

} // namespace tscope::recorder

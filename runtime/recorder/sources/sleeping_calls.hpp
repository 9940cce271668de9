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

  /// Replaces a `seen_waiting` with a fuller one, if the thread sleeps throughout.
  void look_into(fact& seen);
  [[nodiscard]] bool is_denied() const { return is_denied_; }

private:
  namer* names_;
  bool is_denied_ = false;
};

} // namespace tscope::recorder

#pragma once

#include "support/cpu_mask.hpp"

namespace tscope {

/// The CPUs that the calling thread may use, were it not for our pinning.
cpu_mask allowed_cpus();

/// Whether a `placement_claim` lives on the calling thread.
bool is_placed_by_us();

/// While it lives, its owner decides where the calling thread runs, among `allowed`.
class placement_claim {
public:
  explicit placement_claim(const cpu_mask& allowed);
  placement_claim(const placement_claim&) = delete;
  placement_claim& operator=(const placement_claim&) = delete;
  ~placement_claim();

private:
  cpu_mask allowed_;
};

/// Keeps the calling thread on one CPU while it lives, then gives the thread its mask back.
/// Where binding is refused, the thread stays as it was.
class thread_pin {
public:
  explicit thread_pin(unsigned cpu);
  thread_pin(const thread_pin&) = delete;
  thread_pin& operator=(const thread_pin&) = delete;
  ~thread_pin();

private:
  cpu_mask previous_ = cpu_mask::of_this_thread();
  placement_claim claim_{previous_};
  bool is_bound_;
};

} // namespace tscope

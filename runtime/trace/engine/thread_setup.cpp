#include "trace/engine/thread_setup.hpp"

#include "topology/machine.hpp"
#include "trace/shared/shared_state.hpp"

#include <csignal>

namespace tscope::trace {

void thread_setup::apply(std::uint16_t engine_number, char* signal_stack) {
  stack_t existing{};
  if ((tracer.wanted.handle_signals || tracer.wanted.sample_hz != 0) &&
      sigaltstack(nullptr, &existing) == 0 && (existing.ss_flags & SS_DISABLE) != 0) {
    const stack_t ours{.ss_sp = signal_stack, .ss_flags = 0, .ss_size = signal_stack_size};
    if (sigaltstack(&ours, nullptr) == 0) signal_stack_ = signal_stack;
  }
  if (tracer.wanted.pin_threads && !is_placed_by_us()) pin(engine_number);
}

void thread_setup::pin(std::uint16_t engine_number) {
  static constinit std::atomic<int> first_cpu{-1};
  int unset = -1;
  first_cpu.compare_exchange_strong(unset, sched_getcpu());

  // A thread that a pinned engine started has inherited that engine's one CPU.
  const cpu_mask allowed = cpus_for_service_threads();
  allowed.apply_to_this_thread();
  if (const auto cpu = cpu_to_fill(engine_number, allowed, static_cast<unsigned>(first_cpu)))
    pin_.emplace(*cpu);
}

void thread_setup::undo() {
  pin_.reset();
  stack_t existing{};
  if (signal_stack_ != nullptr && sigaltstack(nullptr, &existing) == 0 &&
      existing.ss_sp == signal_stack_) {
    const stack_t none{.ss_sp = nullptr, .ss_flags = SS_DISABLE, .ss_size = 0};
    sigaltstack(&none, nullptr);
  }
  signal_stack_ = nullptr;
}

} // namespace tscope::trace

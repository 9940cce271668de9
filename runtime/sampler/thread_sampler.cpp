#include "sampler/thread_sampler.hpp"

#include "format/hash.hpp"
#include "support/warn.hpp"

#include <optional>

#include <sys/uio.h>
#include <ucontext.h>

namespace tscope::sampler {

[[gnu::tls_model("initial-exec")]] constinit thread_local held_lock_ids held_locks;

namespace {

struct thread_state {
  std::atomic<sample_ring*> ring{nullptr};
  stamper stamp = nullptr;
  /// The kernel's own id, since the C library's timers may allocate.
  std::optional<int> timer;
};

[[gnu::tls_model("initial-exec")]] constinit thread_local thread_state own_state;

void copy_registers([[maybe_unused]] const mcontext_t& machine, [[maybe_unused]] sample& into) {
#if defined(__x86_64__)
  static constexpr std::array in_order{REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                       REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                       REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  for (std::size_t number = 0; number < in_order.size(); ++number)
    into.registers[number] = static_cast<std::uint64_t>(machine.gregs[in_order[number]]);
  into.instruction = into.registers.back();
  // A fault sets the resume flag, and `syscall` leaves its return address in rcx.
  constexpr std::uint64_t resume_flag = 1U << 16U;
  into.is_in_kernel = (static_cast<std::uint64_t>(machine.gregs[REG_EFL]) & resume_flag) != 0 ||
                      machine.gregs[REG_RCX] == machine.gregs[REG_RIP];
#elif defined(__aarch64__)
  std::ranges::copy(machine.regs, into.registers.begin());
  into.registers[stack_register] = machine.sp;
  into.instruction = machine.pc;
#endif
}

/// The kernel stops at the first page that cannot be read, wherever this stack ends.
void copy_stack(sample& into) {
  const iovec to{into.stack.data(), into.stack.size()};
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const iovec from{reinterpret_cast<void*>(into.registers[stack_register] - red_zone),
                   into.stack.size()};
  into.stack_size = static_cast<std::uint32_t>(
      std::max<ssize_t>(process_vm_readv(gettid(), &to, 1, &from, 1, 0), 0));
}

void on_timer(int /*signal*/, siginfo_t* cause, void* interrupted) {
  sample_ring* ring = own_state.ring.load(std::memory_order_relaxed);
  if (ring == nullptr || cause->si_code != SI_TIMER) return;
  const errno_guard keep_errno;
  const auto weight = static_cast<std::uint32_t>(cause->si_overrun) + 1;
  const std::uint64_t next = ring->written.load(std::memory_order_relaxed);
  if (next - ring->read.load(std::memory_order_acquire) == ring->slots.size()) {
    ring->lost.fetch_add(weight, std::memory_order_relaxed);
    return;
  }
  sample& fresh = ring->slots[next % ring->slots.size()];
  if (!own_state.stamp(fresh)) return;
  fresh.weight = weight;
  fresh.held_lock = held_locks.by_macro;
  if (fresh.held_lock == 0 && held_locks.by_adapter != nullptr)
    fresh.held_lock = *held_locks.by_adapter;
  copy_registers(static_cast<const ucontext_t*>(interrupted)->uc_mcontext, fresh);
  copy_stack(fresh);
  ring->written.store(next + 1, std::memory_order_release);
}

/// SIGURG is seldom used, and is ignored if the host resets its handlers. Gives 0 if none is free.
int claim_signal() {
  struct sigaction ours{};
  ours.sa_sigaction = on_timer;
  ours.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
  // A handler of the host's must not leave this one by a jump.
  sigfillset(&ours.sa_mask);
  for (const int number : {SIGURG, SIGRTMAX - 3, SIGRTMAX - 4, SIGRTMAX - 5}) {
    struct sigaction current{};
    if (sigaction(number, nullptr, &current) != 0) continue;
    if (current.sa_sigaction == on_timer ||
        (current.sa_handler == SIG_DFL && sigaction(number, &ours, nullptr) == 0))
      return number;
  }
  return 0;
}

bool has_room(std::size_t signal_stack_size) {
  constexpr std::size_t for_handler = 1024;
  if (signal_stack_size >= static_cast<std::size_t>(sysconf(_SC_MINSIGSTKSZ)) + for_handler)
    return true;
  static constinit std::atomic<bool> warned{false};
  if (!warned.exchange(true)) warn("cannot sample a thread: its stack for signals is too small");
  return false;
}

timespec duration_of(std::uint64_t nanoseconds) {
  return {static_cast<time_t>(nanoseconds / std::nano::den),
          static_cast<long>(nanoseconds % std::nano::den)};
}

bool start_timer(int signal, std::uint64_t interval) {
  sigevent delivery{};
  delivery.sigev_notify = SIGEV_THREAD_ID;
  delivery.sigev_signo = signal;
  delivery._sigev_un._tid = gettid();
  int timer = 0;
  if (syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &delivery, &timer) != 0) return false;
  own_state.timer = timer;
  // Evenly spread first expiries give threads that live less than an interval their fair share.
  static constinit std::atomic<std::uint32_t> phase{0};
  const std::uint64_t first = (interval * (phase += golden_fraction >> 32U) >> 32U) + 1;
  const itimerspec schedule{duration_of(interval), duration_of(first)};
  return syscall(SYS_timer_settime, timer, 0, &schedule, nullptr) == 0;
}

} // namespace

void start_sampling(sample_ring& ring, std::uint32_t per_second, stamper stamp) {
  if (own_state.ring.load(std::memory_order_relaxed) != nullptr) return;
  own_state.stamp = stamp;
  own_state.ring = &ring;
  if (stack_t its{};
      sigaltstack(nullptr, &its) == 0 && (its.ss_flags & SS_DISABLE) == 0 && !has_room(its.ss_size))
    return;
  const int signal = claim_signal();
  if (signal != 0 && start_timer(signal, std::uint64_t{std::nano::den} / per_second)) {
    // Many programs start their threads with every signal blocked.
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, signal);
    pthread_sigmask(SIG_UNBLOCK, &one, nullptr);
    return;
  }
  static constinit std::atomic<bool> warned{false};
  if (!warned.exchange(true))
    warn("cannot sample a thread: ", signal == 0 ? "no signal is free" : describe_error(errno));
}

void fit_signal_stack(std::size_t size) {
  if (own_state.timer && !has_room(size))
    syscall(SYS_timer_delete, *std::exchange(own_state.timer, std::nullopt));
}

void stop_sampling() {
  if (own_state.timer) syscall(SYS_timer_delete, *own_state.timer);
  forget_sampling();
}

void forget_sampling() {
  own_state.ring = nullptr;
  own_state.timer.reset();
}

} // namespace tscope::sampler

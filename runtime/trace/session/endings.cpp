#include "trace/session/endings.hpp"

#include "support/fixed_text.hpp"
#include "support/host_guard.hpp"
#include "trace/session/session.hpp"

#include <atomic>
#include <cstdlib>

#include <unistd.h>

/// Weak, since a program under ts-record may have no C++ runtime.
extern "C" [[gnu::weak]] const void*
current_exception_type() __asm__("__cxa_current_exception_type");

namespace tscope::trace {
namespace {

struct fatal_signal {
  int number;
  std::string_view name;
  bool is_fault;
};

constexpr auto fatal_signals = std::to_array<fatal_signal>({
    {SIGSEGV, "SIGSEGV", true},
    {SIGBUS, "SIGBUS", true},
    {SIGILL, "SIGILL", true},
    {SIGFPE, "SIGFPE", true},
    {SIGTRAP, "SIGTRAP", true},
    {SIGABRT, "SIGABRT", true},
    {SIGINT, "SIGINT", false},
    {SIGTERM, "SIGTERM", false},
    {SIGHUP, "SIGHUP", false},
    {SIGQUIT, "SIGQUIT", false},
    {SIGPIPE, "SIGPIPE", false},
    {SIGXCPU, "SIGXCPU", false},
});

/// The process that one of these signals is about to end.
constinit std::atomic<pid_t> dying{0};

void on_fatal_signal(int number, siginfo_t* info, void* context);

bool is_ours(const struct sigaction& action) {
  return (action.sa_flags & SA_SIGINFO) != 0 && action.sa_sigaction == on_fatal_signal;
}

void on_fatal_signal(int number, siginfo_t* /*info*/, void* /*context*/) {
  const errno_guard keep_errno;
  const fatal_signal& signal = *std::ranges::find(fatal_signals, number, &fatal_signal::number);
  // A later handler of the host's may pass signals on to "the one before", which it took for
  // harmless.
  struct sigaction current{};
  if (sigaction(number, nullptr, &current) == 0 && !is_ours(current) &&
      current.sa_handler != SIG_DFL && !signal.is_fault)
    return;

  dying = getpid();
  fixed_text<64> reason;
  reason << signal.name;
  if (number == SIGABRT && &current_exception_type != nullptr &&
      current_exception_type() != nullptr)
    reason << " after an exception";
  stop_session(reason.view());

  // It stays pending until this handler returns, so a core dump shows where it struck.
  (void)std::signal(number, SIG_DFL);
  (void)raise(number);
}

void on_orderly_end(std::string_view reason) {
  end_process(reason);
  // Untraced, the signal would have come first.
  if (dying == getpid()) sleep(1);
}

// Destructors of this kind run after the host's atexit handlers and static destructors, which may
// log.
[[gnu::destructor(101)]] void on_exit_of_process() {
  on_orderly_end("exit");
}

[[gnu::constructor(101)]] void watch_the_process() {
  (void)std::at_quick_exit([] { on_orderly_end("quick_exit"); });
}

} // namespace

void handle_fatal_signals() {
  struct sigaction ours{};
  ours.sa_sigaction = on_fatal_signal;
  ours.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
  for (const fatal_signal& signal : fatal_signals) {
    // By default the first process of a container ignores what is sent to it.
    if (getpid() == 1 && !signal.is_fault) continue;
    struct sigaction current{};
    if (sigaction(signal.number, nullptr, &current) == 0 && current.sa_handler == SIG_DFL)
      sigaction(signal.number, &ours, nullptr);
  }
}

} // namespace tscope::trace

// Programs that end badly, and readers that stall.
#include "tests/programs/scenario.hpp"

#include <array>
#include <csignal>
#include <cstring>
#include <map>

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

using namespace scenarios;

namespace {

int overflow_stack(int depth) {
  std::array<volatile char, 512> frame{};
  frame[0] = static_cast<char>(depth);
  return depth == -1 ? 0 : overflow_stack(depth + 1) + frame[0];
}

void touch_forbidden_page() {
  *static_cast<volatile char*>(mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) =
      1;
}

void read_past_end_of_file() {
  (void)*static_cast<volatile char*>(
      mmap(nullptr, 4096, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0));
}

void wait_for_signal() {
  announce("ready");
  park_forever();
}

void end_by(const std::string& way) {
  static const std::map<std::string, void (*)()> ways{
      {"exit", [] { std::exit(7); }},
      {"quick_exit", [] { std::quick_exit(7); }},
      {"exception", [] { std::thread([] { throw std::runtime_error("uncaught"); }).join(); }},
      {"abort", [] { std::abort(); }},
      {"segv", touch_forbidden_page},
      {"overflow", [] { overflow_stack(0); }},
      {"bus", read_past_end_of_file},
      {"in_event",
       [] {
         TSCOPE_MARKER(static_cast<const char*>(
             mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)));
       }},
      {"signal", wait_for_signal},
  };
  ways.at(way)();
}

/// Two threads that hand a context back and forth until the process ends.
void start_busy_threads() {
  static tscope_context context = TSCOPE_CONTEXT_CREATE();
  static std::atomic<unsigned> turn{0};
  for (const unsigned side : {0U, 1U}) {
    std::thread([side] {
      for (;;) {
        spin_until([side] { return turn % 2 == side; });
        TSCOPE_CONTEXT_RUN(context);
        std::this_thread::sleep_for(std::chrono::microseconds(20));
        TSCOPE_CONTEXT_STOP(context, TSCOPE_STOP_YIELD);
        ++turn;
      }
    }).detach();
  }
  spin_until([] { return turn > 2; });
}

void set_handler(int number, void (*handler)(int)) {
  (void)std::signal(number, handler);
}

} // namespace

/// Arguments: how to end; and from "main", a "thread" or a "conjunct".
SCENARIO(ending) {
  start_busy_threads();
  const auto work = [] {
    TSCOPE_SCOPE("never ended");
    log_numbers(3000);
    end_by(argument(0));
  };
  if (argument(1) == "main") work();
  if (argument(1) == "thread") std::thread(work).join();
  static tscope::scheduler pool({.engines = 2, .stack_size = 1U << 20U});
  pool.run([&] { tscope::par(park_forever, work); });
}

/// Arguments: when the program sets its SIGTERM handler, "before" or "after" tracing starts; or
/// "chained", after it and calling the one before; or "ignored".
SCENARIO(own_handler) {
  static volatile std::sig_atomic_t is_handled = 0;
  static struct sigaction previous;
  const std::string when = argument(0);
  if (when == "before") set_handler(SIGTERM, [](int) { is_handled = 1; });
  if (when == "ignored") set_handler(SIGTERM, SIG_IGN);
  TSCOPE_MESSAGE("0");
  if (when == "after") set_handler(SIGTERM, [](int) { is_handled = 1; });
  if (when == "chained") {
    struct sigaction action{};
    action.sa_flags = SA_SIGINFO;
    action.sa_sigaction = [](int number, siginfo_t* info, void* context) {
      is_handled = 1;
      previous.sa_sigaction(number, info, context);
    };
    sigaction(SIGTERM, &action, &previous);
  }
  (void)raise(SIGTERM);
  expect((is_handled != 0) == (when != "ignored"));
  TSCOPE_MESSAGE("1");
}

SCENARIO(handler_finishes_log) {
  set_handler(SIGSEGV, [](int) {
    TSCOPE_TRACE_STOP("the runtime crashed");
    _exit(0);
  });
  TSCOPE_SCOPE("never ended");
  log_numbers(3000);
  touch_forbidden_page();
}

SCENARIO(count_our_handlers) {
  const auto handlers = [] {
    int count = 0;
    struct sigaction action{};
    for (int number = 1; number < SIGRTMIN; ++number)
      count += sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_DFL ? 1 : 0;
    return count;
  };
  const int before = handlers();
  TSCOPE_MESSAGE("started");
  stack_t stack{};
  sigaltstack(nullptr, &stack);
  std::printf("%s %s\n", handlers() == before ? "untouched" : "handled",
              (stack.ss_flags & SS_DISABLE) != 0 ? "untouched" : "stack");
}

/// Argument: "quiet" to compute without events until killed, "flood" to log without end, or
/// "burst" to log 3 MB.
SCENARIO(busy_until_killed) {
  TSCOPE_SCOPE("busy");
  log_numbers(1000);
  announce("ready");
  const auto log = [] {
    TSCOPE_MESSAGE("a message long enough to keep the flusher in its system call");
  };
  if (argument(0) == "flood")
    for (;;) log();
  if (argument(0) == "futures")
    tscope::scheduler(2).run([] {
      for (;;) {
        tscope::future<void> done;
        tscope::par(
            [&] {
              done.get();
              tscope::parallel_for(0, 200, [](int) {}, 1);
            },
            [&] { done.set(); });
      }
    });
  if (argument(0) == "burst")
    for (int count = 0; count < 40'000; ++count) log();
  park_forever();
}

SCENARIO(main_thread_exits) {
  log_numbers(number_argument(0));
  std::thread([main_thread = pthread_self()] {
    pthread_join(main_thread, nullptr);
    TSCOPE_MESSAGE("last");
    std::printf("buffered output survives\n");
  }).detach();
  pthread_exit(nullptr);
}

/// Logs, says so, and logs a little more once the file "go" exists.
SCENARIO(flood_then_wait) {
  {
    TSCOPE_SCOPE("flood");
    log_numbers(number_argument(0));
  }
  announce("flooded");
  spin_until([] { return access("go", F_OK) == 0; });
  TSCOPE_TRACE_FLUSH();
  TSCOPE_MESSAGE("last");
}

SCENARIO(flood_then_tick) {
  log_numbers(number_argument(0));
  announce("flooded");
  for (; access("go", F_OK) != 0; usleep(1000)) TSCOPE_MESSAGE("still here");
}

SCENARIO(pause_and_resume) {
  tscope::scheduler pool;
  pool.run([] {
    TSCOPE_SCOPE("across");
    log_numbers(2, "before ");
    TSCOPE_GC_BEGIN();
    TSCOPE_TRACE_PAUSE();
    TSCOPE_GC_END();
    log_numbers(2, "during ");
    fib(15);
    TSCOPE_SCOPE("begun in the pause");
    TSCOPE_TRACE_RESUME();
    log_numbers(2, "after ");
    fib(10);
    TSCOPE_TRACE_PAUSE();
  });
}

SCENARIO(pauses_beside_a_busy_thread) {
  TSCOPE_MESSAGE("start");
  const std::jthread busy([](const std::stop_token& over) {
    for (int count = 0; count < 2'000'000 && !over.stop_requested(); ++count) TSCOPE_MESSAGE("x");
  });
  for (int round = 0; round < 50'000; ++round) {
    TSCOPE_TRACE_PAUSE();
    TSCOPE_TRACE_RESUME();
  }
}

SCENARIO(killed_at_once) {
  TSCOPE_SCOPE("never ended");
  log_numbers(number_argument(0));
  (void)raise(SIGKILL);
}

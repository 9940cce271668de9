// Hosts that have broken other tracers.
#include "tests/programs/scenario.hpp"

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <latch>

#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace scenarios;

namespace {

void expect_success_of(pid_t child) {
  int status = -1;
  expect(waitpid(child, &status, 0) == child && status == 0);
}

void exec_scenario(const char* name, const char* first_argument) {
  execl("/proc/self/exe", "scenarios", name, first_argument, nullptr);
}

long status_kib(const std::string& field) {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != field;) {
  }
  long kib = 0;
  status >> kib;
  return kib;
}

bool is_asleep(pid_t thread) {
  std::string line;
  std::getline(std::ifstream("/proc/self/task/" + std::to_string(thread) + "/stat"), line);
  return line.find(") S ") != std::string::npos;
}

struct logs_as_it_ends {
  const char* text;
  ~logs_as_it_ends() { TSCOPE_MESSAGE(text); }
};

bool is_wanted_scenario() {
  return std::getenv("LOG_FROM_STATICS") != nullptr;
}

const struct logs_as_it_starts_and_ends {
  logs_as_it_starts_and_ends() noexcept {
    if (is_wanted_scenario()) TSCOPE_MESSAGE("static constructor");
  }
  ~logs_as_it_starts_and_ends() {
    if (is_wanted_scenario()) TSCOPE_MESSAGE("static destructor");
  }
} static_logger;

} // namespace

SCENARIO(fork_while_logging) {
  TSCOPE_SCOPE("across the fork");
  constexpr int rounds = 6;
  constexpr int in_a_round = 1000;
  std::atomic<int> allowed{0};
  std::atomic<int> count{0};
  const std::jthread logger([&] {
    for (; count < rounds * in_a_round; ++count) {
      spin_until([&] { return count < allowed; });
      TSCOPE_SCOPE_DYNAMIC(("name " + std::to_string(count % 3000)).c_str());
      TSCOPE_MESSAGE(std::to_string(count).c_str());
    }
  });
  for (int round = 0; round < rounds; ++round) {
    allowed += in_a_round;
    spin_until([&] { return count > round * in_a_round; });
    const pid_t child = fork();
    if (child == 0) {
      if (round % 2 == 0) {
        TSCOPE_SCOPE("in the child");
        log_numbers(2000, "child ");
      }
      std::exit(0);
    }
    expect_success_of(child);
  }
}

SCENARIO(fork_with_scheduler) {
  tscope::scheduler pool(2);
  pool.run([] { fib(10); });
  const pid_t child = fork();
  expect(pool.run([] { return fib(10); }) == 55);
  if (child != 0) expect_success_of(child);
}

SCENARIO(list_descriptors) {
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    std::error_code gone;
    std::puts(std::filesystem::read_symlink(entry, gone).c_str());
  }
  log_numbers(number_argument(0), "child ");
}

/// Argument: whether the parent is "alive" while its child traces, has "stopped" tracing, has
/// "exited" or "exited-at-once", or is "replaced" by it.
SCENARIO(exec_child) {
  const std::string parent = argument(0);
  log_numbers(3, "parent ");
  if (parent == "stopped") TSCOPE_TRACE_STOP("early");
  TSCOPE_TRACE_FLUSH();
  const pid_t self = getpid();
  const pid_t child = parent == "replaced" ? 0 : fork();
  if (child == 0) {
    // It must not nap: within a tick, the tracer tells its age by its time on or waiting for a CPU.
    while (parent.starts_with("exited") && getppid() == self) std::this_thread::yield();
    exec_scenario("list_descriptors", "2");
  }
  // Longer than the tick by which the kernel dates the child's birth.
  if (parent == "exited") std::this_thread::sleep_for(std::chrono::milliseconds(25));
  if (!parent.starts_with("exited")) expect_success_of(child);
}

SCENARIO(close_all_descriptors) {
  log_numbers(1000, "before ");
  TSCOPE_TRACE_FLUSH();
  expect(chdir("/") == 0);
  for (int descriptor = 3; descriptor < 1024; ++descriptor) close(descriptor);
  const int own = open(argument(0).c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600);
  for (int descriptor = own + 1; descriptor < 1000; ++descriptor) dup2(own, descriptor);
  log_numbers(1000, "after ");
  TSCOPE_TRACE_STOP("done");
  for (int descriptor = own; descriptor < 1000; ++descriptor)
    expect(write(descriptor, "x", 1) == 1);
}

SCENARIO(order_of_destruction) {
  static std::atomic<bool> has_logged{false};
  std::thread([] {
    for (;; has_logged = true) {
      TSCOPE_SCOPE("detached");
      std::this_thread::yield();
    }
  }).detach();
  spin_until([] { return has_logged.load(); });

  std::thread([] {
    thread_local const logs_as_it_ends local{"thread-local destructor"};
    static pthread_key_t key;
    // It asks to run again in every round, so its last event comes after all of the tracer's
    // clean-up.
    pthread_key_create(&key, [](void* value) {
      TSCOPE_MESSAGE("key destructor");
      pthread_setspecific(key, value);
    });
    pthread_setspecific(key, local.text);
    TSCOPE_MESSAGE("thread");
  }).join();
  (void)std::atexit([] { TSCOPE_MESSAGE("atexit"); });
}

SCENARIO(parked_thread) {
  static std::latch has_logged(1);
  std::thread([] {
    TSCOPE_MESSAGE("parked");
    has_logged.count_down();
    park_forever();
  }).detach();
  has_logged.wait();
}

SCENARIO(thread_churn) {
  // Waking another CPU for each thread is slow, above all on a busy machine.
  move_to_cpu(static_cast<unsigned>(sched_getcpu()));
  long early_kib = 0;
  for (int number = 0; number < number_argument(0); ++number) {
    std::thread([number] {
      pthread_setname_np(pthread_self(), std::to_string(number).c_str());
      TSCOPE_SCOPE("work");
    }).join();
    if (number == number_argument(0) / 4) early_kib = status_kib("VmRSS:");
  }
  std::printf("%ld\n", status_kib("VmRSS:") - early_kib);
}

SCENARIO(many_threads) {
  std::latch all_have_logged(number_argument(0));
  std::vector<std::jthread> threads(static_cast<std::size_t>(number_argument(0)));
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      TSCOPE_MESSAGE("here");
      all_have_logged.arrive_and_wait();
    });
  }
}

/// Prints how many messages it logged, in all and from the handler.
SCENARIO(event_inside_event) {
  static std::atomic<long> from_handler{0};
  TSCOPE_MESSAGE("main");
  (void)std::signal(SIGALRM, [](int) {
    TSCOPE_MESSAGE("handler");
    ++from_handler;
  });
  const itimerval often{{0, 50}, {0, 50}};
  setitimer(ITIMER_REAL, &often, nullptr);
  long from_main = 1;
  for (; from_handler < 100; ++from_main) TSCOPE_MESSAGE("main");
  (void)std::signal(SIGALRM, SIG_IGN);
  std::printf("%ld %ld\n", from_main, from_handler.load());
}

SCENARIO(undisturbed_calls) {
  errno = EDOM;
  for (int round = 0; round < 30'000; ++round) {
    TSCOPE_SCOPE_DYNAMIC(round % 2 == 0 ? "even" : "odd");
    TSCOPE_MESSAGE("caf\xc3\xa9");
    expect(errno == EDOM);
  }
  TSCOPE_TRACE_PAUSE();
  TSCOPE_TRACE_RESUME();
  TSCOPE_TRACE_FLUSH();
  expect(errno == EDOM);

  // The flusher must not take a signal that the program means to collect.
  sigset_t wanted;
  sigemptyset(&wanted);
  sigaddset(&wanted, SIGUSR1);
  pthread_sigmask(SIG_BLOCK, &wanted, nullptr);
  kill(getpid(), SIGUSR1);
  const timespec nap{0, 150'000'000};
  expect(nanosleep(&nap, nullptr) == 0);
  expect(sigtimedwait(&wanted, nullptr, &nap) == SIGUSR1);

  TSCOPE_ENGINE_END();
  TSCOPE_TRACE_STOP(nullptr);
  TSCOPE_TRACE_START("/");
  expect(errno == EDOM);
}

SCENARIO(cancelled_thread) {
  pthread_t thread{};
  pthread_create(
      &thread, nullptr,
      [](void*) -> void* {
        pthread_cancel(pthread_self());
        TSCOPE_SCOPE("cancelled");
        log_numbers(5000);
        TSCOPE_TRACE_FLUSH();
        park_forever();
      },
      nullptr);
  pthread_join(thread, nullptr);
}

SCENARIO(long_texts) {
  tscope_context context = TSCOPE_CONTEXT_CREATE();
  for (int size = number_argument(0); size <= number_argument(1); ++size) {
    const std::string text(static_cast<std::size_t>(size), 'x');
    TSCOPE_MESSAGE(text.c_str());
    TSCOPE_CONTEXT_LABEL(context, text.c_str());
    TSCOPE_SCOPE_DYNAMIC(text.c_str());
    TSCOPE_MARKER("next");
  }
}

SCENARIO(out_of_memory) {
  if (argument(0) == "later") log_numbers(10);
  const rlimit limit{static_cast<rlim_t>(status_kib("VmSize:") + 40'000) * 1024, RLIM_INFINITY};
  setrlimit(RLIMIT_AS, &limit);
  std::thread([] { TSCOPE_MESSAGE("no room"); }).join();
  log_numbers(10, "after ");
  std::puts("carried on");
}

SCENARIO(many_names) {
  for (int number = 0; number < (1 << 20) + 10; ++number)
    expect((TSCOPE_SITE(nullptr, nullptr, number, nullptr) != 0) == (number < 1 << 20));
  expect(TSCOPE_SITE(nullptr, nullptr, 5, nullptr) == 6);
}

SCENARIO(kill_fresh_children) {
  log_numbers(3);
  for (int round = 0; round < 20; ++round) {
    // This kind of fork runs no handlers, which holds open the window after any other.
    const pid_t child = round % 2 == 0 ? fork() : _Fork();
    if (child == 0) park_forever();
    kill(child, SIGTERM);
    int status = 0;
    expect(waitpid(child, &status, 0) == child && WTERMSIG(status) == SIGTERM);
  }
}

SCENARIO(fork_with_waiter) {
  tscope::future<int> awaited;
  std::atomic<pid_t> waiter_id{0};
  std::thread waiter([&] {
    TSCOPE_MESSAGE("has its engine");
    waiter_id = gettid();
    awaited.get();
  });
  spin_until([&] { return waiter_id != 0 && is_asleep(waiter_id); });
  TSCOPE_TRACE_PAUSE();
  const pid_t child = fork();
  if (child == 0) {
    TSCOPE_MESSAGE("still paused");
    TSCOPE_TRACE_RESUME();
    // This thread gets the stack that the waiter had.
    std::thread([] {
      std::array<volatile char, 8192> scribble;
      for (volatile char& each : scribble) each = 0x55;
      try {
        tscope::par([] { throw std::runtime_error("expected"); }, [] {});
      } catch (const std::runtime_error&) {
        TSCOPE_MESSAGE("caught");
      }
    }).join();
    std::exit(0);
  }
  expect_success_of(child);
  awaited.set(1);
  waiter.join();
}

// A program that knows nothing of tscope: plain-threads MODE [ARGUMENT]
#include <array>
#include <atomic>
#include <condition_variable>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <thread>

#include <poll.h>
#include <semaphore.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

namespace {

/// Runs `wait` on a thread of this name, and `release` once the kernel has that thread asleep.
void wait_in(const char* name, const std::function<void()>& wait,
             const std::function<void(pthread_t)>& release) {
  std::atomic<pid_t> id{0};
  std::thread waiter([&] {
    prctl(PR_SET_NAME, name);
    id = gettid();
    wait();
  });
  // The tracer too may sleep, but not for long.
  for (int asleep = 0; asleep < 20; std::this_thread::yield()) {
    std::string status;
    std::getline(std::ifstream("/proc/self/task/" + std::to_string(id) + "/stat"), status);
    asleep = status.find(") S ") != std::string::npos ? asleep + 1 : 0;
  }
  release(waiter.native_handle());
  waiter.join();
}

void wait_for_locks() {
  std::mutex mutex;
  mutex.lock();
  const auto take = [&] { const std::lock_guard held(mutex); }; // contended
  wait_in("lock", take, [&](pthread_t) { mutex.unlock(); });
  std::shared_mutex shared;
  shared.lock();
  wait_in(
      "rwlock", [&] { const std::shared_lock held(shared); }, [&](pthread_t) { shared.unlock(); });
  std::condition_variable condition;
  wait_in(
      "condition",
      [&] {
        std::unique_lock held(mutex);
        condition.wait(held);
      },
      [&](pthread_t) { condition.notify_all(); });
  sem_t semaphore;
  sem_init(&semaphore, 0, 0);
  wait_in("semaphore", [&] { sem_wait(&semaphore); }, [&](pthread_t) { sem_post(&semaphore); });
  pthread_barrier_t barrier;
  pthread_barrier_init(&barrier, nullptr, 2);
  wait_in(
      "barrier", [&] { pthread_barrier_wait(&barrier); },
      [&](pthread_t) { pthread_barrier_wait(&barrier); });
  std::promise<void> promise;
  wait_in("futex", [&] { promise.get_future().wait(); }, [&](pthread_t) { promise.set_value(); });
}

void wait_for_everything() {
  wait_for_locks();
  std::array<int, 2> ends{};
  char byte = 0;
  if (pipe(ends.data()) != 0) std::abort();
  const auto send = [&](pthread_t) { (void)!write(ends[1], &byte, 1); };
  wait_in("read", [&] { (void)!read(ends[0], &byte, 1); }, send);
  pollfd readable{ends[0], POLLIN, 0};
  wait_in("poll", [&] { poll(&readable, 1, -1); }, send);
  wait_in("sleep", [] { sleep(1000); }, pthread_cancel);
}

void never_wait() {
  std::mutex mutex;
  std::shared_mutex shared;
  sem_t semaphore;
  sem_init(&semaphore, 0, 0);
  std::thread([] {}).join();
  for (int round = 0; round < 100'000; ++round) {
    const std::lock_guard held(mutex);
    const std::shared_lock read(shared);
    sem_post(&semaphore);
    sem_wait(&semaphore);
  }
}

void sleep_times(int count) {
  for (int each = 0; each < count; ++each) usleep(1);
}

void make_children() {
  const auto in_child = [](pid_t child, int sleeps) {
    if (child != 0) {
      waitpid(child, nullptr, 0);
      return;
    }
    sleep_times(sleeps);
    _exit(0);
  };
  sleep_times(3);
  in_child(fork(), 5);
  // Without fork's handlers, this one has its parent's buffers.
  in_child(_Fork(), 7);
  sleep_times(1);
  if (wait(nullptr) != -1 || errno != ECHILD) std::abort();
}

/// Leaves a child whose first thread has ended, and whose second lives until `fifo` is opened.
void leave_a_daemon(const char* fifo) {
  const pid_t child = fork();
  if (child == 0) {
    std::thread([=] { _exit(std::ifstream(fifo) ? 0 : 1); }).detach();
    pthread_exit(nullptr);
  }
  for (std::string status; status.find(") Z ") == std::string::npos; usleep(1000))
    std::getline(std::ifstream("/proc/" + std::to_string(child) + "/stat"), status);
}

void jump_out_of_sleep() {
  static sigjmp_buf target;
  (void)std::signal(SIGALRM, [](int) { siglongjmp(target, 1); });
  if (sigsetjmp(target, 1) == 0) {
    // The signal can come only inside the wait.
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    sigprocmask(SIG_BLOCK, &alarm, nullptr);
    sigemptyset(&alarm);
    (void)raise(SIGALRM);
    sigsuspend(&alarm);
  }
  usleep(1);
}

void churn() {
  for (int each = 0; each < 2000; ++each) {
    std::thread one([] {});
    if (each % 2 == 0) one.detach();
    if (one.joinable()) one.join();
  }
}

void report_signals() {
  sigset_t wanted;
  sigemptyset(&wanted);
  for (const int number : {SIGINT, SIGUSR1}) sigaddset(&wanted, number);
  pthread_sigmask(SIG_BLOCK, &wanted, nullptr);
  (void)std::puts("ready");
  for (int number = 0; std::fflush(stdout) == 0 && sigwait(&wanted, &number) == 0;)
    (void)std::puts(sigabbrev_np(number));
}

} // namespace

int main(int /*count*/, char** arguments) {
  const std::map<std::string, std::function<void()>> modes{
      {"waits", wait_for_everything},
      {"uncontended", never_wait},
      {"children", make_children},
      {"daemon", [=] { leave_a_daemon(arguments[2]); }},
      {"jump", jump_out_of_sleep},
      {"churn", churn},
      {"signals", report_signals},
      {"renamed",
       [] {
         wait_in("before", pause, [](pthread_t id) {
           pthread_setname_np(id, "after");
           _exit(0);
         });
       }},
      {"sleep-and-die",
       [=] {
         closefrom(0);
         std::thread(sleep_times, 50).join();
         (void)raise(std::stoi(arguments[2]));
       }},
  };
  modes.at(arguments[1])();
}

// A runtime that reports its own wake-ups and locks.
#include "tests/programs/scenario.hpp"

#include <atomic>
#include <ctime>
#include <mutex>

using namespace scenarios;

namespace {

void pass_20_ms() {
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
}

void work_for_20_ms() {
  for (const std::clock_t start = std::clock(); std::clock() - start < CLOCKS_PER_SEC / 50;) {
  }
}

class reporting_lock {
public:
  void lock(tscope_site site) {
    if (!mutex_.try_lock()) {
      TSCOPE_LOCK_WAIT(trace_);
      tscope_context blocked = TSCOPE_THREAD_BLOCK_AT(TSCOPE_STOP_LOCK, site);
      is_wanted = true;
      mutex_.lock();
      TSCOPE_THREAD_UNBLOCK(blocked);
    }
    TSCOPE_LOCK_ACQUIRE(trace_, site);
  }

  void unlock() {
    TSCOPE_LOCK_RELEASE(trace_);
    mutex_.unlock();
  }

  std::atomic<bool> is_wanted = false;

private:
  std::mutex mutex_;
  tscope_lock trace_{};
};

} // namespace

SCENARIO(own_wake_up) {
  tscope_context consumer = TSCOPE_CONTEXT_CREATE();
  TSCOPE_CONTEXT_RUN(consumer);
  tscope_context producer = TSCOPE_CONTEXT_CREATE();
  TSCOPE_CONTEXT_LABEL(producer, "producer");
  TSCOPE_CONTEXT_STOP(consumer, TSCOPE_STOP_CONDITION);
  TSCOPE_CONTEXT_RUN(producer);
  work_for_20_ms();
  TSCOPE_CONTEXT_WAKE(consumer);
  TSCOPE_CONTEXT_STOP(producer, TSCOPE_STOP_FINISHED);
  TSCOPE_CONTEXT_RUN(consumer);
  work_for_20_ms();
  TSCOPE_CONTEXT_STOP(consumer, TSCOPE_STOP_FINISHED);
}

SCENARIO(own_lock) {
  TSCOPE_SCOPE("first");
  reporting_lock shared;
  shared.lock(TSCOPE_SITE("slow holder", nullptr, 0, nullptr));
  const std::jthread second([&] {
    TSCOPE_SCOPE("second");
    shared.lock(TSCOPE_HERE);
    shared.unlock();
  });
  spin_until([&] { return shared.is_wanted.load(); });
  pass_20_ms();
  shared.unlock();
}

SCENARIO(own_futex) {
  TSCOPE_SCOPE("sleeper");
  std::atomic<bool> sleeps = false;
  std::atomic<int> word = 0;
  const std::jthread waker([&] {
    tscope_context self = TSCOPE_CONTEXT_CREATE();
    TSCOPE_CONTEXT_LABEL(self, "waker");
    TSCOPE_CONTEXT_RUN(self);
    spin_until([&] { return sleeps.load(); });
    TSCOPE_OBJECT_WAKE(&sleeps, 1);
    pass_20_ms();
    TSCOPE_OBJECT_WAKE(&word, 1);
    word = 1;
    word.notify_one();
    TSCOPE_CONTEXT_STOP(self, TSCOPE_STOP_FINISHED);
  });
  tscope_context blocked = TSCOPE_THREAD_BLOCK(TSCOPE_STOP_FUTEX);
  expect(TSCOPE_OBJECT_WAIT(&word, blocked) == 1);
  expect(TSCOPE_OBJECT_WAIT(&word, blocked) == 0);
  sleeps = true;
  word.wait(0);
  TSCOPE_OBJECT_RESUME(blocked, 1);
  TSCOPE_THREAD_UNBLOCK(blocked);
}

SCENARIO(own_loop) {
  TSCOPE_SCOPE("team");
  tscope_conjunction team{};
  TSCOPE_CONJUNCTION_BEGIN(team, TSCOPE_HERE);
  TSCOPE_SHARE_BEGIN(TSCOPE_SHARE_DYNAMIC, 300, 3);
  for (int chunk = 0; chunk < 100; ++chunk) TSCOPE_SHARE_CHUNK(3);
  TSCOPE_SHARE_CHUNK(0);
  TSCOPE_JOIN(team);
}

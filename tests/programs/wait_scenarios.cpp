// A runtime that reports its own wake-ups and locks.
#include "tests/programs/scenario.hpp"

#include <atomic>
#include <mutex>

using namespace scenarios;

namespace {

void pass_20_ms() {
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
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
  pass_20_ms();
  TSCOPE_CONTEXT_WAKE(consumer);
  TSCOPE_CONTEXT_STOP(producer, TSCOPE_STOP_FINISHED);
  TSCOPE_CONTEXT_RUN(consumer);
  pass_20_ms();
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

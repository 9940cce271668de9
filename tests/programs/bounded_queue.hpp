#pragma once

#include <condition_variable>
#include <mutex>

/// Of four items, which have no content.
class bounded_queue {
public:
  void put() { change(4, 1); }
  void get() { change(0, -1); }

private:
  void change(int unless, int by) {
    std::unique_lock held(mutex_);
    changed_.wait(held, [&] { return size_ != unless; });
    size_ += by;
    held.unlock();
    changed_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  int size_ = 0;
};

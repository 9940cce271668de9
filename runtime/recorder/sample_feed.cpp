#include "recorder/sample_feed.hpp"

#include "format/append.hpp"
#include "trace/shared/shared_state.hpp"

namespace tscope::recorder {

using trace::tracer;

void sample_feed::start(std::unique_ptr<sample_source> source) {
  source_ = std::move(source);
  eventlog::append<"time_profile_begin">(events_, 0, std::nano::den / tracer.wanted.sample_hz);
  thread_ = std::thread([this] { run(); });
}

void sample_feed::finish(std::uint64_t end) {
  if (!thread_.joinable()) return;
  std::unique_lock lock(mutex_);
  end_ = end;
  changed_.notify_all();
  // The host is waiting, and gives up on a recorder that seems to have stalled.
  while (!changed_.wait_for(lock, trace::stall_timeout::step, [this] { return has_ended_; }))
    ++tracer.progress;
  lock.unlock();
  thread_.join();
}

std::string sample_feed::take_new() {
  const std::lock_guard lock(mutex_);
  return std::exchange(events_, {});
}

void sample_feed::run() {
  std::unique_lock lock(mutex_);
  while (!has_ended_) {
    changed_.wait_for(lock, std::chrono::milliseconds(50), [this] { return end_.has_value(); });
    const std::optional<std::uint64_t> end = end_;
    lock.unlock();
    source_->drain(end);
    lock.lock();
    events_ += source_->log.take_events();
    has_ended_ = end.has_value();
  }
  changed_.notify_all();
}

} // namespace tscope::recorder

#include "recorder/sample_feed.hpp"

#include "format/append.hpp"
#include "trace/shared/shared_state.hpp"

namespace tscope::recorder {

using trace::tracer;

sample_feed::sample_feed() : code_(tracer.process) {}

void sample_feed::start() {
  eventlog::append<"time_profile_begin">(events_, 0, std::nano::den / tracer.wanted.sample_hz);
  code_.look_again();
  thread_ = std::thread([this] { run(); });
}

void sample_feed::finish() {
  if (!thread_.joinable()) return;
  std::unique_lock lock(mutex_);
  is_ending_ = true;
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
  for (bool is_last = false; !is_last;) {
    {
      std::unique_lock lock(mutex_);
      is_last =
          changed_.wait_for(lock, std::chrono::milliseconds(50), [this] { return is_ending_; });
    }
    drain();
  }
  const std::lock_guard lock(mutex_);
  has_ended_ = true;
  changed_.notify_all();
}

void sample_feed::drain() {
  struct backlog {
    std::uint16_t engine;
    sampler::sample_ring* ring;
    std::uint64_t end;
  };
  std::vector<backlog> backlogs;
  for (std::uint16_t engine = 0; engine < trace::max_engines; ++engine) {
    trace::channel* source = trace::channels[engine];
    sampler::sample_ring* ring = source != nullptr ? &source->samples(tracer.wanted) : nullptr;
    if (ring != nullptr && (ring->written != ring->read || ring->lost != 0))
      backlogs.push_back({engine, ring, ring->written});
  }
  if (backlogs.empty()) return;
  // After those samples, so that it has all the code that they were in.
  code_.look_again();

  std::string events;
  for (const auto& [engine, ring, end] : backlogs) {
    for (; ring->read != end; ++ring->read) {
      const sampler::sample& taken = ring->slots[ring->read % ring->slots.size()];
      last_time_ = std::max(last_time_, taken.time);
      if (taken.is_in_kernel) eventlog::append<"kernel_sample">(events, taken.time, engine);
      if (taken.held_lock != 0)
        eventlog::append<"lock_sample">(events, taken.time, engine, taken.held_lock);
      add_sample(events, taken.time, engine, taken.weight,
                 names_.name(unwind(taken, code_), taken.is_in_tracer, events));
    }
    if (const std::uint64_t lost = ring->lost.exchange(0); lost != 0)
      add_sample(events, last_time_, engine, lost, {names_.centre_for("<lost>", events)});
  }
  const std::lock_guard lock(mutex_);
  events_ += events;
}

/// GHC's event has no weight, so it is repeated.
void sample_feed::add_sample(std::string& events, std::uint64_t time, std::uint16_t engine,
                             std::uint64_t weight, const std::vector<std::uint32_t>& stack) {
  std::string ids(1 + 4 * stack.size(), static_cast<char>(stack.size()));
  for (std::size_t depth = 0; depth < stack.size(); ++depth)
    eventlog::store<4>(&ids[1 + 4 * depth], stack[depth]);
  for (; weight != 0; --weight)
    eventlog::append<"time_sample">(events, time, engine, ++ticks_, ids);
}

} // namespace tscope::recorder

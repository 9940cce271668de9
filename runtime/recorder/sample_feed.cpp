#include "recorder/sample_feed.hpp"

#include "format/append.hpp"
#include "support/warn.hpp"
#include "trace/shared/shared_state.hpp"

namespace tscope::recorder {

using trace::tracer;

constexpr std::string_view compiled_module = "[JIT]";

sample_feed::sample_feed() : code_(tracer.process), compiled_(tracer.process) {}

void sample_feed::start_from_kernel(kernel_feed& kernel) {
  if (!from_kernel_.open(tracer.process, tracer.wanted.sample_hz)) {
    kernel.note_gap("samples, for which the kernel refuses perf events (" +
                    std::string(describe_error(errno)) + ")");
    return;
  }
  if (from_kernel_.lacks_kernel_time())
    kernel.note_gap("samples of time in the kernel, which need kernel.perf_event_paranoid=1");
  start(kernel);
}

void sample_feed::start(const kernel_feed& kernel) {
  rows_ = &kernel.unseen();
  eventlog::append<"time_profile_begin">(events_, 0, std::nano::den / tracer.wanted.sample_hz);
  code_.look_again();
  thread_ = std::thread([this] { run(); });
}

void sample_feed::finish(std::uint64_t end) {
  if (!thread_.joinable()) return;
  end_ = end;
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
    from_kernel_.is_open() ? drain_kernel(is_last) : drain();
  }
  name_unmapped_at_end();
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
  compiled_.read_more();

  std::string events;
  for (const auto& [engine, ring, end] : backlogs) {
    for (; ring->read != end; ++ring->read) {
      add_taken(events, engine, ring->slots[ring->read % ring->slots.size()]);
    }
    if (const std::uint64_t lost = ring->lost.exchange(0); lost != 0)
      add_sample(events, last_time_, engine, lost, {names_.centre_for("<lost>", events)});
  }
  const std::lock_guard lock(mutex_);
  events_ += events;
}

void sample_feed::drain_kernel(bool is_last) {
  constexpr std::uint64_t until_a_thread_has_a_row = 100'000'000;
  from_kernel_.drain(early_);
  code_.look_again();
  compiled_.read_more();
  std::string events;
  std::uint64_t lost = from_kernel_.lost() - std::exchange(losses_written_, from_kernel_.lost());
  std::erase_if(early_, [&](const kernel_samples::taken& each) {
    const std::optional<std::uint16_t> engine = rows_->number_of(each.thread);
    if (!engine && !is_last && tracer.now() < each.content->time + until_a_thread_has_a_row)
      return false;
    if (!engine)
      ++lost;
    else if (each.content->time < end_)
      add_taken(events, *engine, *each.content);
    return true;
  });
  if (lost != 0) add_sample(events, last_time_, 0, lost, {names_.centre_for("<lost>", events)});
  const std::lock_guard lock(mutex_);
  events_ += events;
}

void sample_feed::add_taken(std::string& events, std::uint16_t engine,
                            const sampler::sample& taken) {
  last_time_ = std::max(last_time_, taken.time);
  if (taken.is_in_kernel) eventlog::append<"kernel_sample">(events, taken.time, engine);
  if (taken.held_lock != 0)
    eventlog::append<"lock_sample">(events, taken.time, engine, taken.held_lock);
  const unwound_stack stack = unwind(taken, code_);
  const bool is_unmapped = stack.places.front().module == nullptr && !taken.is_in_tracer;
  add_sample(events, taken.time, engine, taken.weight,
             is_unmapped ? std::vector{centre_for_unmapped(taken.instruction, events)}
                         : names_.name(stack, taken.is_in_tracer, events));
}

std::uint32_t sample_feed::centre_for_unmapped(std::uint64_t address, std::string& events) {
  constexpr std::size_t most_unnamed = 50'000;
  if (const std::string_view name = compiled_.name_at(address); !name.empty())
    return names_.centre_for(name, compiled_module, "", events);
  if (const auto known = unnamed_.find(address); known != unnamed_.end()) return known->second;
  return unnamed_.size() < most_unnamed ? unnamed_[address] = names_.reserve_centre()
                                        : names_.centre_for("<unknown>", events);
}

void sample_feed::name_unmapped_at_end() {
  compiled_.read_more();
  std::string events;
  for (const auto& [address, centre] : unnamed_) {
    const std::string_view name = compiled_.name_at(address);
    stack_namer::define(centre, name.empty() ? "<unknown>" : name,
                        name.empty() ? "" : compiled_module, "", events);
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

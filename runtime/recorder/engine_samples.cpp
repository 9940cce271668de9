#include "recorder/engine_samples.hpp"

namespace tscope::recorder {

using trace::tracer;

engine_samples::engine_samples(kernel_feed& kernel)
    : host_(tracer.process, log.modules()), unseen_(&kernel.unseen()) {
  constexpr std::uint32_t most_hertz = 100;
  host_.code.look_again();
  weight_ = (tracer.wanted.sample_hz + most_hertz - 1) / most_hertz;
  if (kernel.times().has_switches())
    from_kernel_.open(
        {{tracer.process}},
        weight_ * static_cast<std::uint64_t>(std::nano::den / tracer.wanted.sample_hz), false);
}

std::optional<std::uint16_t> engine_samples::engine_of(pid_t thread) const {
  for (std::uint16_t engine = 0; engine < trace::max_engines; ++engine)
    if (const trace::channel* source = trace::channels[engine];
        source != nullptr && source->thread == thread)
      return engine;
  return unseen_->number_of(thread);
}

void engine_samples::hold_kernel_samples(bool is_last) {
  constexpr std::uint64_t until_a_thread_has_a_row = 300'000'000;
  std::ranges::move(from_kernel_.drain(), std::back_inserter(without_row_));
  // The kernel knows of no pause.
  if (tracer.pauses != 0) without_row_.clear();
  for (record& each : std::exchange(without_row_, {})) {
    if (const std::optional<std::uint16_t> engine = engine_of(each.thread))
      by_engine_[*engine].held.push_back(std::move(each));
    else if (!is_last && tracer.now() < each.time + until_a_thread_has_a_row)
      without_row_.push_back(std::move(each));
  }
}

/// A few may come between two signals even when those get through, as timers run on ticks.
void engine_samples::use_stand_ins(std::uint16_t engine, std::uint64_t until) {
  constexpr std::ptrdiff_t too_many_for_that = 4;
  stand_ins& its = by_engine_[engine];
  const auto later = std::ranges::upper_bound(its.held, until, {}, &record::time);
  if (its.weight_used == 0 && later - its.held.begin() < too_many_for_that) return;
  for (const record& each : std::ranges::subrange(its.held.begin(), later)) {
    sampler::sample& taken = from_kernel_.unpack(each);
    taken.weight = weight_;
    log.add(engine, log.name(taken, host_));
    its.weight_used += weight_;
  }
  its.held.erase(its.held.begin(), later);
}

void engine_samples::drain(std::optional<std::uint64_t> end) {
  // First, so that every signal that came before one of these is among the backlogs.
  if (from_kernel_.is_open()) hold_kernel_samples(end.has_value());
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
  // After those samples, so that it has all the code that they were in.
  if (!backlogs.empty() || from_kernel_.is_open()) host_.code.look_again();

  for (const auto& [engine, ring, last] : backlogs) {
    stand_ins& its = by_engine_[engine];
    for (; ring->read != last; ++ring->read) {
      named_sample sample = log.name(ring->slots[ring->read % ring->slots.size()], host_);
      use_stand_ins(engine, sample.time);
      its.held.erase(its.held.begin(),
                     std::ranges::upper_bound(its.held, sample.time, {}, &record::time));
      // A signal that was blocked comes with the weight of all that time.
      sample.weight -= std::min(std::exchange(its.weight_used, 0), sample.weight);
      log.add(engine, sample);
    }
    if (const std::uint64_t lost = ring->lost.exchange(0); lost != 0) {
      its.held.clear();
      log.add_lost(engine, lost);
    }
  }
  for (const auto& [engine, its] : by_engine_) use_stand_ins(engine, end.value_or(tracer.now()));
  if (end) log.name_the_rest(host_);
}

} // namespace tscope::recorder

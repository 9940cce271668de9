#include "recorder/job_samples.hpp"

#include "support/warn.hpp"

namespace tscope::recorder {

std::unique_ptr<job_samples> job_samples::open(observer::job_feed& job) {
  auto samples = std::make_unique<job_samples>();
  if (!samples->from_kernel_.open(
          job.followed(), std::uint64_t{std::nano::den} / trace::tracer.wanted.sample_hz, true)) {
    job.note_gap("samples, for which the kernel refuses perf events (" +
                 std::string(describe_error(errno)) + ")");
    return nullptr;
  }
  if (samples->from_kernel_.lacks_kernel_time())
    job.note_gap("samples of time in the kernel, which need kernel.perf_event_paranoid=1");
  samples->rows_ = &job.rows();
  for (const pid_t each : job.followed().processes) samples->process_for(each);
  return samples;
}

sampled_process& job_samples::process_for(pid_t id) {
  const auto [entry, is_new] = processes_.try_emplace(id, id, log.modules());
  if (is_new) entry->second.code.look_once();
  return entry->second;
}

void job_samples::forget(pid_t id) {
  if (auto known = processes_.extract(id)) log.name_the_rest(known.mapped());
}

void job_samples::take(const kernel_samples::record& each) {
  constexpr std::size_t most_ended = 256;
  using enum kernel_samples::record::kind;
  switch (each.is) {
  case sample:
    without_row_.emplace_back(each.thread,
                              log.name(from_kernel_.unpack(each), process_for(each.process)));
    break;
  case mapping: process_for(each.process).code.add(each.mapping()); break;
  case exec: process_for(each.process).code.clear(); break;
  case fork:
    if (each.process != each.thread) break;
    forget(each.process);
    std::erase(ended_, each.process);
    processes_.try_emplace(each.process, each.process, log.modules())
        .first->second.code.copy_from(process_for(each.parent()).code);
    break;
  case exit:
    if (each.process == each.thread) ended_.push_back(each.process);
    if (ended_.size() <= most_ended) break;
    forget(ended_.front());
    ended_.pop_front();
    break;
  }
}

void job_samples::drain(std::optional<std::uint64_t> end) {
  // Three of the longest rounds.
  constexpr std::uint64_t until_a_thread_has_a_row = 3'500'000'000;
  for (const kernel_samples::record& each : from_kernel_.drain()) take(each);
  std::uint64_t lost = from_kernel_.take_lost();
  std::erase_if(without_row_, [&](const auto& each) {
    const auto& [thread, sample] = each;
    const std::optional<std::uint16_t> engine = rows_->engine_of(thread);
    if (!engine && !end && trace::tracer.now() < sample.time + until_a_thread_has_a_row)
      return false;
    if (!engine)
      ++lost;
    else if (!end || sample.time < *end)
      log.add(*engine, sample);
    return true;
  });
  log.add_lost(0, lost);
  while (end && !processes_.empty()) forget(processes_.begin()->first);
}

} // namespace tscope::recorder

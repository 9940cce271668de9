#include "recorder/stacks/script_sampler.hpp"

#include "languages/languages.hpp"
#include "trace/shared/shared_state.hpp"

#include <thread>

#include <fmt/format.h>

namespace tscope::recorder {
namespace {

/// For how long a thread is watched after its last sample, and its readings are kept.
constexpr std::uint64_t lately = 500'000'000;

bool is_running(const input_file& status) {
  std::array<char, 128> room{};
  const ssize_t size = pread(status.descriptor(), room.data(), room.size(), 0);
  const std::string_view line(room.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
  return line.substr(std::min(line.rfind(')'), line.size())).starts_with(") R");
}

} // namespace

script_stack script_sampler::stack_for(pid_t process, const thread_snapshot& taken,
                                       const address_space& code) {
  constexpr std::size_t most_watched = 256;
  const std::lock_guard lock(mutex_);
  watched_process& its = processes_[process];
  if (const mapping* leaf = code.mapping_at(taken.instruction);
      its.reader == nullptr && leaf != nullptr && leaf->source->file != nullptr &&
      its.tried.insert(leaf->source.get()).second)
    its.reader =
        languages::reader_for(process, leaf->source->file->descriptor(),
                              taken.instruction - leaf->start + leaf->offset, taken.instruction);
  if (its.reader == nullptr || (watched_ == most_watched && !its.threads.contains(taken.thread)))
    return nullptr;

  watched_thread& thread = its.threads[taken.thread];
  thread.sampled_at = trace::tracer.now();
  if (!thread.status) {
    thread.own_id = own_id_of(taken.thread);
    thread.status.emplace(fmt::format("/proc/{}/task/{}/stat", process, taken.thread).c_str());
    ++watched_;
    read(its, thread);
    if (!std::exchange(has_thread_, true)) std::thread([this] { watch(); }).detach();
    has_work_.notify_one();
  }
  const auto nearest = std::ranges::min_element(thread.readings, {}, [&](const reading& each) {
    return std::max(each.time, taken.time) - std::min(each.time, taken.time);
  });
  return nearest != thread.readings.end() ? nearest->stack : nullptr;
}

void script_sampler::forget(pid_t process) {
  const std::lock_guard lock(mutex_);
  if (const auto known = processes_.extract(process)) watched_ -= known.mapped().threads.size();
}

void script_sampler::read(watched_process& process, watched_thread& thread) {
  if (!thread.status || !is_running(*thread.status)) return;
  std::vector<languages::frame> frames = process.reader->frames_of(thread.own_id);
  if (frames.empty()) return;
  const std::uint64_t now = trace::tracer.now();
  while (!thread.readings.empty() && thread.readings.front().time + lately < now)
    thread.readings.pop_front();
  thread.readings.push_back(
      {now, std::make_shared<std::vector<languages::frame>>(std::move(frames))});
}

/// It may take a hundredth of one CPU.
void script_sampler::watch() {
  const std::uint64_t interval =
      std::uint64_t{std::nano::den} / std::max(trace::tracer.wanted.sample_hz, 1U);
  for (;;) {
    std::unique_lock lock(mutex_);
    has_work_.wait(lock, [this] { return watched_ != 0; });
    const std::uint64_t before = system_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    const std::uint64_t now = trace::tracer.now();
    for (auto& [id, process] : processes_) {
      watched_ -= std::erase_if(process.threads, [now](const auto& each) {
        return each.second.sampled_at + lately < now;
      });
      for (auto& [thread_id, thread] : process.threads) read(process, thread);
    }
    lock.unlock();
    const std::uint64_t cost = system_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - before;
    std::this_thread::sleep_for(
        std::chrono::nanoseconds(std::clamp(100 * cost, interval, std::max(interval, lately / 5))));
  }
}

} // namespace tscope::recorder

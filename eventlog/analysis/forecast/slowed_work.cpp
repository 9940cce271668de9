#include "analysis/forecast/slowed_work.hpp"

namespace tscope::eventlog {
namespace {

/// An ordinary user's samples lack the kernel, unless they are by our signal.
bool lacks_kernel_samples(const run_figures& run) {
  return run.kernel && run.busy.in_kernel.empty() &&
         std::ranges::none_of(run.busy.hidden_locks,
                              [](const auto& each) { return each.second.in_kernel != 0; });
}

/// Without samples, all the time in the kernel is taken for page faults if there are enough of
/// those.
std::uint64_t time_of_faults(const run_figures& run) {
  const std::uint64_t all = run.kernel->traced.page_faults;
  const std::uint64_t faults = all - std::min(run.page_faults_of_tracer, all);
  return faults * threshold::most_for_a_page_fault >= run.work_in_kernel() ? run.work_in_kernel()
                                                                           : 0;
}

} // namespace

lock_cost cost_of(const hidden_lock& lock, const run_figures& run) {
  if (lock.on_cpu + lock.in_kernel < threshold::fewest_samples || lock.threads.size() < 2)
    return {};
  std::uint64_t in_kernel = run.busy.time_of(lock.in_kernel);
  if (lacks_kernel_samples(run)) {
    std::uint64_t of_all_locks = 0;
    for (const auto& [call, each] : run.busy.hidden_locks) of_all_locks += each.on_cpu;
    in_kernel = whole_number(static_cast<double>(run.work_in_kernel() - time_of_faults(run)) *
                             ratio(lock.on_cpu, of_all_locks));
  }
  return {run.busy.time_of(lock.on_cpu) + in_kernel, in_kernel};
}

std::size_t threads_sharing_kernel(const run_figures& run) {
  std::map<std::uint32_t, std::size_t> by_process{{0, 0}};
  const std::uint64_t most =
      std::ranges::max(run.kernel->threads, {}, &thread_figures::in_kernel).in_kernel;
  for (const thread_figures& each : run.kernel->threads)
    if (ratio(each.in_kernel, most) >= threshold::load_in_a_pool) ++by_process[each.pid];
  return by_process[commonest(by_process)];
}

slowed_work::slowed_work(const run_figures& run) {
  const use_figures& busy = run.busy;
  for (const shared_data& each : shared_data_in(busy))
    contended += static_cast<double>(busy.time_of(each.samples));
  for (const auto& [call, lock] : busy.hidden_locks)
    contended += static_cast<double>(cost_of(lock, run).time);
  for (const lock_figures& each : run.locks) contended += static_cast<double>(each.waited_briefly);
  for (const auto& [function, stream] : busy.streams)
    if (stream.regions.size() > std::max(threshold::regions_in_caches,
                                         threshold::regions_of_a_thread * stream.threads.size()))
      streams[function] = stream.samples;
  streaming = static_cast<double>(busy.time_of(count_of(streams)));
  if (run.kernel && !run.kernel->threads.empty() && threads_sharing_kernel(run) > 1)
    mapping = static_cast<double>(lacks_kernel_samples(run)
                                      ? time_of_faults(run)
                                      : busy.time_of(busy.in_kernel_for(sample_use::none) +
                                                     busy.in_kernel_for(sample_use::mapping)));
  if (run.share_of_work(contended) < threshold::worth_naming) contended = 0;
  if (run.share_of_work(streaming) < threshold::worth_a_finding) streaming = 0;
  if (run.share_of_work(mapping) < threshold::work_in_the_kernel ||
      mapping < threshold::enough_ticks)
    mapping = 0;
}

} // namespace tscope::eventlog

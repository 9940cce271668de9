#include "support/cpu_mask.hpp"

#include "support/host_guard.hpp"

namespace tscope {
namespace {

constinit cpu_mask mask_at_load;

[[gnu::constructor]] void remember_mask_at_load() {
  mask_at_load = cpu_mask::of_this_thread();
}

} // namespace

cpu_mask cpu_mask::of_thread(pid_t thread) {
  const errno_guard keep_errno;
  cpu_mask mask;
  sched_getaffinity(thread, sizeof mask.sets_, mask.sets_.data());
  return mask;
}

cpu_mask cpu_mask::of_this_thread() {
  const cpu_mask mask = of_thread(0);
  return mask.count() != 0 ? mask : only(0);
}

cpu_mask cpu_mask::inherited() {
  // In a static build, the host's constructors may run before ours.
  return mask_at_load.count() != 0 ? mask_at_load : of_this_thread();
}

cpu_mask cpu_mask::only(unsigned cpu) {
  cpu_mask mask;
  mask.add(cpu);
  return mask;
}

cpu_mask cpus_for_service_threads() {
  const cpu_mask current = cpu_mask::of_this_thread();
  return current.count() > 1 ? current : cpu_mask::inherited();
}

} // namespace tscope

#include "support/service_thread.hpp"

#include "support/host_guard.hpp"
#include "support/pages.hpp"

namespace tscope {
namespace {

/// The host's thread-local variables have to fit in it too.
constexpr std::size_t own_stack_size = std::size_t{8} << 20U;

/// `stack` may be null, and so may `cpus`.
int create_thread(pthread_t& thread, void* (*body)(void*), void* argument, const cpu_mask* cpus,
                  char* stack) {
  const signal_block inherited_by_the_thread;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  if (cpus != nullptr)
    pthread_attr_setaffinity_np(&attributes, cpu_mask::native_size, cpus->native());
  if (stack != nullptr) pthread_attr_setstack(&attributes, stack, own_stack_size);
  const int error = pthread_create(&thread, &attributes, body, argument);
  pthread_attr_destroy(&attributes);
  return error;
}

} // namespace

std::optional<pthread_t> start_service_thread(void* (*body)(void*), void* argument,
                                              const cpu_mask& cpus) {
  pthread_t thread{};
  int error = create_thread(thread, body, argument, &cpus, nullptr);
  // Where binding is refused, a thread anywhere is better than none.
  if (error != 0 && error != EAGAIN)
    error = create_thread(thread, body, argument, nullptr, nullptr);
  if (error == 0) return thread;
  errno = error;
  return std::nullopt;
}

scoped_service_thread::scoped_service_thread(void* (*body)(void*), void* argument, unsigned cpu)
    : stack_(map_pages(own_stack_size)) {
  const cpu_mask cpus = cpu_mask::only(cpu);
  if (pthread_t thread{}; create_thread(thread, body, argument, &cpus, stack_) == 0)
    thread_ = thread;
}

scoped_service_thread::~scoped_service_thread() {
  if (thread_) pthread_join(*thread_, nullptr);
  if (stack_ != nullptr) direct::munmap(stack_, own_stack_size);
}

} // namespace tscope

#include "service_thread.hpp"

#include "host_guard.hpp"

namespace tscope {

std::optional<pthread_t> start_service_thread(void* (*body)(void*), void* argument,
                                              const cpu_mask& cpus) {
  const signal_block inherited_by_the_thread;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setaffinity_np(&attributes, cpu_mask::native_size, cpus.native());
  pthread_t thread{};
  int error = pthread_create(&thread, &attributes, body, argument);
  pthread_attr_destroy(&attributes);
  // Where binding is refused, a thread anywhere is better than none.
  if (error != 0 && error != EAGAIN) error = pthread_create(&thread, nullptr, body, argument);
  if (error == 0) return thread;
  errno = error;
  return std::nullopt;
}

} // namespace tscope

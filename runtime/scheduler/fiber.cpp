#include "scheduler/fiber.hpp"

// The bare switch, since boost::context::fiber adds others that sanitizers could not be told of.
#include <boost/context/detail/fcontext.hpp>

#include <cstring>
#include <system_error>
#include <utility>

#include <cxxabi.h>
#include <sys/mman.h>

#ifdef __has_feature
#define COMPILER_HAS(feature) __has_feature(feature)
#else
#define COMPILER_HAS(feature) 0
#endif

#if defined(__SANITIZE_ADDRESS__) || COMPILER_HAS(address_sanitizer)
#include <sanitizer/asan_interface.h>
#define FOR_ASAN(statement) statement
#else
#define FOR_ASAN(statement)
#endif

#if defined(__SANITIZE_THREAD__) || COMPILER_HAS(thread_sanitizer)
#include <sanitizer/tsan_interface.h>
#define FOR_TSAN(statement) statement
#else
#define FOR_TSAN(statement)
#endif

namespace tscope::detail {
namespace {

namespace switching = boost::context::detail;

/// Wider than most frames, and whole pages on every architecture.
constexpr std::size_t guard_size = std::size_t{64} << 10U;

char* map_stack(std::size_t size) {
  // Not from `map_pages`: a stack is the program's memory, for mlockall to lock.
  void* mapping = mmap(nullptr, guard_size + size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (mapping != MAP_FAILED && mprotect(mapping, guard_size, PROT_NONE) == 0) {
    // A huge page would make the first touch cost megabytes.
    madvise(mapping, guard_size + size, MADV_NOHUGEPAGE);
    return static_cast<char*>(mapping) + guard_size;
  }
  const int error = errno;
  if (mapping != MAP_FAILED) munmap(mapping, guard_size + size);
  throw std::system_error(error, std::generic_category(),
                          "tscope: cannot map a stack for a context");
}

} // namespace

fiber::fiber(std::size_t stack_size, void (*body)(void*), void* argument)
    : stack_(map_stack(stack_size)), stack_size_(stack_size), body_(body), argument_(argument) {
  FOR_TSAN(sanitizer_fiber_ = __tsan_create_fiber(0));
  saved_ =
      switching::make_fcontext(stack_ + stack_size_, stack_size_, [](switching::transfer_t from) {
        auto& self = *static_cast<fiber*>(from.data);
        self.arrive(from.fctx);
        self.body_(self.argument_);
      });
}

fiber::~fiber() {
  FOR_TSAN(__tsan_destroy_fiber(sanitizer_fiber_));
  FOR_ASAN(__asan_unpoison_memory_region(stack_ + stack_size_ - guard_size, guard_size));
  munmap(stack_ - guard_size, guard_size + stack_size_);
}

void fiber::resume() {
  // Exceptions being thrown or handled belong to the fiber, but the C++ runtime keeps them by
  // thread.
  void* const of_thread = abi::__cxa_get_globals();
  exception_state of_resumer;
  std::memcpy(&of_resumer, of_thread, sizeof of_resumer);
  std::memcpy(of_thread, &exceptions_, sizeof exceptions_);

  void* const target = saved_;
  FOR_ASAN(void* fake_stack = nullptr);
  FOR_ASAN(__sanitizer_start_switch_fiber(&fake_stack, stack_, stack_size_));
  FOR_TSAN(sanitizer_resumer_ = __tsan_get_current_fiber());
  FOR_TSAN(__tsan_switch_to_fiber(sanitizer_fiber_, 0));
  saved_ = switching::jump_fcontext(target, this).fctx;
  FOR_ASAN(__sanitizer_finish_switch_fiber(fake_stack, nullptr, nullptr));

  std::memcpy(&exceptions_, of_thread, sizeof exceptions_);
  std::memcpy(of_thread, &of_resumer, sizeof of_resumer);
}

void fiber::yield() {
  void* const target = resumer_;
  FOR_ASAN(__sanitizer_start_switch_fiber(&sanitizer_fiber_, resumer_stack_, resumer_stack_size_));
  FOR_TSAN(__tsan_switch_to_fiber(sanitizer_resumer_, 0));
  arrive(switching::jump_fcontext(target, nullptr).fctx);
}

void fiber::arrive(void* from) {
  FOR_ASAN(
      __sanitizer_finish_switch_fiber(sanitizer_fiber_, &resumer_stack_, &resumer_stack_size_));
  resumer_ = from;
}

} // namespace tscope::detail

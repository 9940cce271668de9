#include "recorder/sources/sleeping_calls.hpp"

#include "recorder/sources/wait_channel.hpp"
#include "trace/shared/shared_state.hpp"

#include <charconv>

#include <linux/futex.h>
#include <pthread.h>
#include <sys/uio.h>

namespace tscope::recorder {
namespace {

/// As in /proc/PID/syscall.
struct system_call {
  std::uint64_t number = 0;
  std::array<std::uint64_t, 6> arguments{};
  std::uint64_t stack_pointer = 0;
  std::uint64_t instruction = 0;
};

/// Nothing if the thread runs, or sleeps in a page fault.
std::optional<system_call> call_in(std::string_view line) {
  if (std::ranges::count(line, ' ') != 8) return std::nullopt;
  system_call call{kernel::number_in(kernel::take_word(line))};
  const auto take = [&line](std::uint64_t& value) {
    const std::string_view word = kernel::take_word(line);
    std::from_chars(word.begin() + std::min<std::size_t>(word.size(), 2), word.end(), value, 16);
  };
  std::ranges::for_each(call.arguments, take);
  take(call.stack_pointer);
  take(call.instruction);
  return call;
}

/// Gives how many bytes it could read.
std::size_t read_memory(pid_t thread, std::uint64_t address, void* into, std::size_t size) {
  const iovec here{into, size};
  const iovec there{reinterpret_cast<void*>(address), size}; // NOLINT(performance-no-int-to-ptr)
  return static_cast<std::size_t>(
      std::max<ssize_t>(process_vm_readv(thread, &here, 1, &there, 1, 0), 0));
}

/// The thread that holds the mutex of glibc's on which the call sleeps, or else 0.
pid_t owner_of_mutex(pid_t thread, const system_call& call) {
  constexpr std::uint64_t contended = 2;
  const std::uint64_t command = call.arguments[1] & static_cast<std::uint32_t>(FUTEX_CMD_MASK);
  const bool is_for_lock =
      command == FUTEX_LOCK_PI ||
      ((command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET) && call.arguments[2] == contended);
  pthread_mutex_t mutex{};
  if (call.number != SYS_futex || !is_for_lock ||
      read_memory(thread, call.arguments[0], &mutex, sizeof mutex) != sizeof mutex)
    return 0;
  // Any other futex that happens to be 2 has no thread's id there.
  const pid_t owner = mutex.__data.__owner;
  const bool is_thread =
      owner > 1 && owner != thread && mutex.__data.__nusers != 0 && sched_getscheduler(owner) >= 0;
  return is_thread ? owner : 0;
}

} // namespace

void sleeping_calls::look_into(fact& seen) {
  const pid_t thread = seen.thread;
  constexpr std::size_t stack_size = 16 << 10U;
  const auto folder = fixed_text<64>() << "/proc/" << seen.process << "/task/" << thread;
  const auto path = fixed_text<64>(folder) << "/syscall";
  std::array<char, 256> before{};
  errno = 0;
  const std::string_view line = input_file(path.c_str()).read(before);
  is_denied_ = is_denied_ || errno == EACCES || errno == EPERM;
  const std::optional<system_call> call = call_in(line);
  if (!call) return;

  thread_snapshot taken{.thread = thread, .instruction = call->instruction, .lacks_red_zone = true};
  taken.registers[sampler::stack_register] = call->stack_pointer;
  taken.stack.resize(sampler::red_zone + stack_size);
  taken.stack.resize(sampler::red_zone + read_memory(thread, call->stack_pointer,
                                                     &taken.stack[sampler::red_zone], stack_size));
  const pid_t owner = owner_of_mutex(thread, *call);
  const wait_kind kind = owner != 0 ? wait_kind::lock : wait_in(folder);
  const std::uint64_t now = trace::tracer.now();
  if (std::array<char, 256> after{};
      input_file(path.c_str()).read(after) != line || kind == wait_kind::unknown)
    return;
  seen.time = now;
  seen.what = seen_waiting{kind, names_->add_site(seen.process, std::move(taken)), owner};
}

} // namespace tscope::recorder

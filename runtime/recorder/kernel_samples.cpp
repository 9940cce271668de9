#include "recorder/kernel_samples.hpp"

#include "recorder/log_clock.hpp"

#include <bit>

namespace tscope::recorder {
namespace {

using kernel::word_in;

// The registers that the kernel gives, and for each of DWARF's numbers its place among those.
#if defined(__aarch64__)
constexpr std::uint64_t register_mask = (std::uint64_t{1} << 33U) - 1;
constexpr std::size_t place_of_instruction = 32;
constexpr std::size_t place_of(unsigned number) {
  return number;
}
#else
constexpr std::uint64_t register_mask = 0xff01ff;
constexpr std::size_t place_of_instruction = 8;
constexpr std::size_t place_of(unsigned number) {
  return std::to_array<std::size_t>(
      {0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16, 8})[number];
}
#endif

constexpr std::uint32_t stack_size = 16U << 10U;

/// After its header, a record has these.
constexpr std::size_t process_at = 8;
constexpr std::size_t thread_at = 12;
constexpr std::size_t sample_time_at = 16;
constexpr std::size_t abi_at = 24;
constexpr std::size_t registers_at = 32;
constexpr std::size_t stack_size_at = registers_at + std::size_t{8} * std::popcount(register_mask);
constexpr std::size_t stack_at = stack_size_at + 8;

void copy_state(std::span<const char> record, sampler::sample& into) {
  const auto value_of = [&](std::size_t place) {
    return word_in<std::uint64_t>(record, registers_at + 8 * place);
  };
  into.instruction = value_of(place_of_instruction);
  for (unsigned number = 0; number < sampler::register_count; ++number)
    into.registers[number] = value_of(place_of(number));
  // How much of it the kernel could read comes last.
  const auto room = word_in<std::uint64_t>(record, stack_size_at);
  const std::size_t size =
      std::min<std::size_t>(word_in<std::uint64_t>(record, stack_at + room), room);
  if (size != 0) std::ranges::copy(record.subspan(stack_at, size), &into.stack[sampler::red_zone]);
  into.stack_size = static_cast<std::uint32_t>(sampler::red_zone + size);
}

} // namespace

bool kernel_samples::open(pid_t process, std::uint32_t hertz) {
  process_ = process;
  perf_event_attr wanted{};
  wanted.config = PERF_COUNT_SW_TASK_CLOCK;
  wanted.sample_period = std::nano::den / hertz;
  wanted.sample_type =
      PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  wanted.sample_regs_user = register_mask;
  wanted.sample_stack_user = stack_size;
  // A user may lock only so much, and profile only the program's own code.
  for (const std::size_t ring_size : {2U << 20U, 128U << 10U})
    for (const bool is_limited : {false, true}) {
      wanted.exclude_kernel = is_limited;
      lacks_kernel_time_ = is_limited;
      if (rings_.open(wanted, process, ring_size)) return true;
    }
  return false;
}

void kernel_samples::drain(std::deque<taken>& into) {
  const same_moment now = read_both_clocks();
  rings_.drain([&](const perf_event_header& header, std::span<const char> record) {
    if (header.type != PERF_RECORD_SAMPLE || word_in<pid_t>(record, process_at) != process_ ||
        word_in<std::uint64_t>(record, abi_at) != PERF_SAMPLE_REGS_ABI_64)
      return;
    auto content = std::make_unique<sampler::sample>();
    content->time = now.log_time_of(word_in<std::uint64_t>(record, sample_time_at));
    content->weight = 1;
    content->is_in_kernel =
        (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
    copy_state(record, *content);
    into.push_back({word_in<pid_t>(record, thread_at), std::move(content)});
  });
}

} // namespace tscope::recorder

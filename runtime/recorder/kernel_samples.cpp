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
constexpr std::size_t thread_of_task_at = 16;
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

using record = kernel_samples::record;

std::optional<record::kind> kind_of(const perf_event_header& header, std::span<const char> bytes) {
  switch (header.type) {
  case PERF_RECORD_SAMPLE:
    if (word_in<std::uint64_t>(bytes, abi_at) == PERF_SAMPLE_REGS_ABI_64)
      return record::kind::sample;
    break;
  case PERF_RECORD_MMAP2: return record::kind::mapping;
  case PERF_RECORD_FORK: return record::kind::fork;
  case PERF_RECORD_EXIT: return record::kind::exit;
  case PERF_RECORD_COMM:
    if ((header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0) return record::kind::exec;
    break;
  default: break;
  }
  return std::nullopt;
}

} // namespace

mapped_range record::mapping() const {
  const auto start = word_in<std::uint64_t>(bytes, 16);
  const std::string_view path = &bytes[72];
  const std::uint64_t age = trace::tracer.now() - std::min(time, trace::tracer.now());
  // Memory of no file is called "//anon".
  mapped_range code{.start = start,
                    .end = start + word_in<std::uint64_t>(bytes, 24),
                    .offset = word_in<std::uint64_t>(bytes, 32),
                    .path = std::string(path.starts_with("//") ? "" : path),
                    .inode = word_in<std::uint64_t>(bytes, 48),
                    .seen_at = system_nanoseconds(CLOCK_REALTIME) - age};
  note_deletion(code);
  return code;
}

pid_t record::parent() const {
  return word_in<pid_t>(bytes, 12);
}

bool kernel_samples::open(const kernel::followed& job, std::uint64_t interval_ns,
                          bool wants_mappings) {
  only_ = job.has_descendants ? 0 : job.processes.front();
  unpacked_ = std::make_unique<sampler::sample>();
  perf_event_attr wanted{};
  wanted.config = PERF_COUNT_SW_TASK_CLOCK;
  wanted.sample_period = interval_ns;
  wanted.sample_type =
      PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  wanted.sample_regs_user = register_mask;
  wanted.sample_stack_user = stack_size;
  wanted.mmap = wanted.mmap2 = wanted.task = wanted.comm = wanted.comm_exec = wants_mappings;
  wanted.sample_id_all = 1;
  // A user may lock only so much, and profile only the program's own code.
  for (const std::size_t ring_size : {wants_mappings ? 2U << 20U : 256U << 10U, 128U << 10U})
    for (const bool is_limited : {false, true}) {
      wanted.exclude_kernel = is_limited;
      lacks_kernel_time_ = is_limited;
      if (rings_.open(wanted, job, ring_size)) return true;
    }
  return false;
}

std::vector<record> kernel_samples::drain() {
  const same_moment now = read_both_clocks();
  rings_.drain([&](const perf_event_header& header, std::span<const char> bytes) {
    const std::optional<record::kind> is = kind_of(header, bytes);
    const auto process = word_in<pid_t>(bytes, process_at);
    if (!is || (only_ != 0 && process != only_)) return;
    const bool is_of_task = is == record::kind::fork || is == record::kind::exit;
    early_.push_back({*is,
                      is == record::kind::sample ? word_in<std::uint64_t>(bytes, sample_time_at)
                                                 : kernel::record_ending(bytes).time,
                      process,
                      word_in<pid_t>(bytes, is_of_task ? thread_of_task_at : thread_at),
                      {bytes.begin(), bytes.end()}});
  });
  std::ranges::stable_sort(early_, {}, &record::time);
  const auto later = std::ranges::upper_bound(early_, now.monotonic, {}, &record::time);
  std::vector<record> due(std::move_iterator(early_.begin()), std::move_iterator(later));
  early_.erase(early_.begin(), later);
  for (record& each : due) each.time = now.log_time_of(each.time);
  return due;
}

sampler::sample& kernel_samples::unpack(const record& taken) {
  const auto header = word_in<perf_event_header>(taken.bytes, 0);
  unpacked_->time = taken.time;
  unpacked_->weight = 1;
  unpacked_->is_in_kernel =
      (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
  copy_state(taken.bytes, *unpacked_);
  return *unpacked_;
}

} // namespace tscope::recorder

#include "recorder/sources/perf_decoder.hpp"

#include <bit>

namespace tscope::recorder {
namespace {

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

/// After its header, a sample has these.
constexpr std::size_t sampled_thread_at = 8;
constexpr std::size_t abi_at = 32;
constexpr std::size_t registers_at = 40;
constexpr std::size_t stack_size_at = registers_at + std::size_t{8} * std::popcount(register_mask);
constexpr std::size_t stack_at = stack_size_at + 8;

/// A sample starts with this, and every other record ends with it.
struct record_origin {
  pid_t process;
  pid_t thread;
  std::uint64_t time;
  std::uint64_t event;
};

thread_snapshot snapshot_in(const perf_event_header& header, std::span<const char> record,
                            pid_t thread, std::uint64_t time) {
  const auto value_of = [&](std::size_t place) {
    return word_in<std::uint64_t>(record, registers_at + 8 * place);
  };
  thread_snapshot taken{.thread = thread,
                        .time = time,
                        .instruction = value_of(place_of_instruction),
                        .is_in_kernel = (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
                                        PERF_RECORD_MISC_KERNEL,
                        .lacks_red_zone = true};
  for (unsigned number = 0; number < sampler::register_count; ++number)
    taken.registers[number] = value_of(place_of(number));
  // How much of it the kernel could read comes last.
  const auto room = word_in<std::uint64_t>(record, stack_size_at);
  const std::size_t size =
      std::min<std::size_t>(word_in<std::uint64_t>(record, stack_at + room), room);
  taken.stack.resize(sampler::red_zone + size);
  if (size != 0) std::ranges::copy(record.subspan(stack_at, size), &taken.stack[sampler::red_zone]);
  return taken;
}

mapped_range mapping_in(std::span<const char> record, std::uint64_t age) {
  const auto start = word_in<std::uint64_t>(record, 16);
  const std::string_view path = &record[72];
  // Memory of no file is called "//anon".
  mapped_range code{.start = start,
                    .end = start + word_in<std::uint64_t>(record, 24),
                    .offset = word_in<std::uint64_t>(record, 32),
                    .path = std::string(path.starts_with("//") ? "" : path),
                    .inode = word_in<std::uint64_t>(record, 48),
                    .seen_at = system_nanoseconds(CLOCK_REALTIME) - age};
  note_deletion(code);
  return code;
}

thread_state state_after(const perf_event_header& a_switch) {
  if ((a_switch.misc & PERF_RECORD_MISC_SWITCH_OUT) == 0) return thread_state::on_cpu;
  return (a_switch.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0 ? thread_state::preempted
                                                                    : thread_state::blocked;
}

/// A tracepoint's sample has the size of its fields where a timer's has its far smaller ABI.
bool is_of_tracepoint(std::span<const char> sample) {
  return word_in<std::uint32_t>(sample, abi_at) > PERF_SAMPLE_REGS_ABI_64;
}

/// The kernel delivers a packet in a soft interrupt. Over loopback, that is the sender's doing.
void take_tracepoint(std::span<const char> fields, const record_origin& by, const decoding& with,
                     ring_memory& ring, perf_harvest& into) {
  constexpr unsigned in_hard_interrupt = 0x08 | 0x40;
  constexpr unsigned in_soft_interrupt = 0x10;
  constexpr std::uint64_t longest_delivery = 200'000;
  const unsigned flags = word_in<std::uint8_t>(fields, 2);
  if (word_in<std::uint16_t>(fields, 0) == with.points.packet) {
    if ((flags & (in_hard_interrupt | in_soft_interrupt)) != 0) return;
    ring.sender = by.thread;
    ring.sent_at = by.time;
    return;
  }
  const bool has_just_sent = ring.sender == by.thread && by.time < ring.sent_at + longest_delivery;
  if ((flags & (has_just_sent ? in_hard_interrupt : in_hard_interrupt | in_soft_interrupt)) != 0)
    return;
  into.size += sizeof(fact);
  into.of_threads.push_back(
      {with.now.log_time_of(by.time), by.process, by.thread,
       woke{word_in<pid_t>(fields, with.points.sleeper_at),
            std::string_view(fields.data(), fields.size()).find("kworker/u") !=
                std::string_view::npos}});
}

perf_event_attr event_of(std::uint32_t type, std::uint64_t config) {
  perf_event_attr wanted{};
  wanted.size = sizeof wanted;
  wanted.type = type;
  wanted.config = config;
  wanted.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID;
  wanted.sample_id_all = wanted.exclude_hv = wanted.use_clockid = 1;
  wanted.clockid = CLOCK_MONOTONIC;
  return wanted;
}

} // namespace

perf_event_attr event_for_tracepoint(std::uint16_t id) {
  perf_event_attr wanted = event_of(PERF_TYPE_TRACEPOINT, id);
  wanted.sample_type |= PERF_SAMPLE_RAW;
  wanted.sample_period = 1;
  return wanted;
}

perf_event_attr event_for(std::uint32_t per_second, std::size_t ring_size, bool in_kernel_too) {
  perf_event_attr wanted = event_of(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
  wanted.context_switch = wanted.task = wanted.comm = wanted.comm_exec = wanted.mmap =
      wanted.mmap2 = 1;
  wanted.exclude_kernel = !in_kernel_too || per_second == 0;
  if (per_second == 0) return wanted;
  wanted.config = PERF_COUNT_SW_TASK_CLOCK;
  wanted.sample_period = std::uint64_t{std::nano::den} / per_second;
  wanted.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  wanted.sample_regs_user = register_mask;
  // A ring is to hold a tenth of a second, in case the recorder has to wait for a CPU.
  const std::size_t room = std::bit_floor(ring_size * 10 / per_second);
  wanted.sample_stack_user =
      static_cast<std::uint32_t>(std::clamp<std::size_t>(room, 4U << 10U, 32U << 10U));
  return wanted;
}

void decode(const perf_event_header& header, std::span<const char> record, const decoding& with,
            ring_memory& ring, perf_harvest& into) {
  const auto& [now, only, points] = with;
  if (header.type == PERF_RECORD_LOST) into.lost += word_in<std::uint64_t>(record, 16);
  const auto by = word_in<record_origin>(record, header.type == PERF_RECORD_SAMPLE
                                                     ? sampled_thread_at
                                                     : record.size() - sizeof(record_origin));
  if (header.type == PERF_RECORD_SAMPLE && is_of_tracepoint(record)) {
    take_tracepoint(record.subspan(abi_at + sizeof(std::uint32_t)), by, with, ring, into);
    return;
  }
  const std::uint64_t time = now.log_time_of(by.time);
  const auto id_at = [record](std::size_t at) { return word_in<pid_t>(record, at); };
  if (only != 0 && (header.type == PERF_RECORD_FORK ? id_at(8) : by.process) != only) return;
  into.size += record.size() + sizeof(fact);
  switch (header.type) {
  case PERF_RECORD_SWITCH:
    into.of_threads.push_back({time, by.process, by.thread, switched{state_after(header)}});
    break;
  case PERF_RECORD_EXIT: into.of_threads.push_back({time, by.process, by.thread, ended{}}); break;
  case PERF_RECORD_FORK:
    into.of_threads.push_back({time, id_at(8), id_at(16), began{by.process, by.thread}});
    if (id_at(8) == by.process)
      ++into.new_threads;
    else
      into.of_code.push_back({time, id_at(8), 0, code_record::forked{by.process}});
    break;
  case PERF_RECORD_COMM: {
    const bool is_exec = (header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0;
    into.of_threads.push_back(
        {time, id_at(8), id_at(12),
         renamed{is_exec ? renamed::source::exec : renamed::source::thread_name, &record[16]}});
    if (is_exec) into.of_code.push_back({time, by.process, 0, code_record::replaced{}});
    break;
  }
  case PERF_RECORD_MMAP2:
    into.of_code.push_back({time, by.process, 0,
                            mapping_in(record, now.of_kernel - std::min(by.time, now.of_kernel))});
    break;
  case PERF_RECORD_SAMPLE:
    if (word_in<std::uint64_t>(record, abi_at) != PERF_SAMPLE_REGS_ABI_64 ||
        ring.samplers.try_emplace(by.thread, by.event).first->second != by.event)
      break;
    into.of_code.push_back(
        {time, by.process, by.thread, snapshot_in(header, record, by.thread, time)});
    break;
  default: break;
  }
}

} // namespace tscope::recorder

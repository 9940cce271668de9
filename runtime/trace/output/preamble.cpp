#include "trace/output/preamble.hpp"

#include "kernel/proc_ids.hpp"
#include "support/environment.hpp"
#include "support/fixed_text.hpp"
#include "support/small_file.hpp"
#include "text/secrets.hpp"
#include "text/utf8.hpp"

#include <cerrno>

namespace tscope::trace {
namespace {

using eventlog::encode;
using eventlog::mended_text;

char* encode_arguments(char* at, std::uint64_t time, const shared_state& state) {
  // Static, since the first event may come on a small stack. One log starts at a time.
  static constinit std::array<char, eventlog::max_payload_size - sizeof process_set> buffer{};
  const auto path = kernel::folder_of(state.process) << "/cmdline";
  std::string_view arguments =
      arguments_to_come.empty() ? read_small_file(path.c_str(), buffer) : arguments_to_come;
  if (arguments.empty()) arguments = program_invocation_name;
  static constinit decltype(buffer) kept{};
  if (!state.wanted.keeps_all_arguments) arguments = eventlog::without_secrets(arguments, kept);
  return encode<"arguments">(at, time, process_set, mended_text(arguments, buffer.size()));
}

char* encode_clock(char* at, std::uint64_t time, const shared_state& state) {
  return encode<"clock">(at, time, state.time.ticks_per_second(), state.time.name());
}

} // namespace

char* encode_preamble(char* at, std::uint64_t time, const shared_state& state) {
  at = encode<"pid">(at, time, process_set, state.process);
  at = encode<"parent_pid">(at, time, process_set, state.parent);
  at = encode<"format_version">(at, time, eventlog::format_version);
  at = encode<"set_create">(at, time, process_set, eventlog::set_kind::process);
  at = encode<"set_create">(at, time, clock_set, eventlog::set_kind::clock_domain);
  at = encode<"runtime_name">(at, time, process_set, std::string_view("tscope " TSCOPE_VERSION));
  at = encode_arguments(at, time, state);

  const std::uint64_t wall_clock = system_nanoseconds(CLOCK_REALTIME) - (state.now() - time);
  at = encode<"wall_clock">(at, time, clock_set, wall_clock / std::nano::den,
                            wall_clock % std::nano::den);

  using namespace std::string_view_literals;
  const std::string_view when_behind = state.wanted.drop_when_full ? "drop"sv : "wait"sv;
  at = encode<"setting">(at, time, "TSCOPE_ON_FULL"sv, state.is_ring ? "overwrite"sv : when_behind);
  at = encode<"setting">(at, time, "TSCOPE_EVENTS"sv, state.wanted.class_list().view());
  fixed_text<24> buffer_size;
  buffer_size << std::uint64_t{state.wanted.chunk_count} * state.wanted.chunk_size;
  at = encode<"setting">(at, time, "TSCOPE_BUFFER"sv, buffer_size.view());
  if (state.wanted.keeps_all_arguments)
    at = encode<"setting">(at, time, "TSCOPE_ARGUMENTS"sv, "all"sv);
  for (const auto& [name, number] : {std::pair{"TSCOPE_SAMPLE_HZ"sv, state.wanted.sample_hz},
                                     {"OMP_NUM_THREADS"sv, state.wanted.openmp_threads},
                                     {as_cpus_variable, state.wanted.as_cpus}})
    if (number != 0)
      at = encode<"setting">(at, time, name, (fixed_text<24>() << std::uint64_t{number}).view());

  at = encode_clock(at, time, state);
  const auto offsets = state.time.offsets();
  for (std::size_t cpu = 0; cpu < offsets.size(); ++cpu)
    if (offsets[cpu].measured)
      at = encode<"cpu_offset">(at, time, cpu, offsets[cpu].ticks, offsets[cpu].uncertainty);
  return at;
}

char* encode_postamble(char* at, std::uint64_t time, const shared_state& state,
                       std::string_view reason) {
  at = encode_clock(at, time, state);
  fixed_text<256> marker;
  marker << "log ends: " << reason;
  at = encode<"marker">(at, time, mended_text(marker.view(), 256));
  for (const std::uint32_t set : {process_set, clock_set}) at = encode<"set_delete">(at, time, set);
  return at;
}

} // namespace tscope::trace

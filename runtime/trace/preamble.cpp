#include "preamble.hpp"

#include "board.hpp"
#include "fixed_text.hpp"
#include "small_file.hpp"
#include "utf8.hpp"

#include <cerrno>

namespace tscope::trace {
namespace {

using eventlog::encode;
using eventlog::mended_text;

char* encode_arguments(char* at, std::uint64_t time) {
  // Static, since the first event may come on a small stack. One log starts at a time.
  static constinit std::array<char, eventlog::max_payload_size - sizeof process_set> buffer{};
  fixed_text<32> path;
  path << "/proc/";
  (board.process == getpid() ? path << "self" : path << board.process) << "/cmdline";
  std::string_view arguments = read_small_file(path.c_str(), buffer);
  if (arguments.empty()) arguments = program_invocation_name;
  return encode<"arguments">(at, time, process_set, mended_text(arguments, buffer.size()));
}

char* encode_clock(char* at, std::uint64_t time) {
  return encode<"clock">(at, time, board.time.ticks_per_second(), board.time.name());
}

} // namespace

char* encode_preamble(char* at, std::uint64_t time) {
  at = encode<"pid">(at, time, process_set, board.process);
  at = encode<"parent_pid">(at, time, process_set, board.parent);
  at = encode<"format_version">(at, time, eventlog::format_version);
  at = encode<"set_create">(at, time, process_set, eventlog::set_kind::process);
  at = encode<"set_create">(at, time, clock_set, eventlog::set_kind::clock_domain);
  at = encode<"runtime_name">(at, time, process_set, std::string_view("tscope " TSCOPE_VERSION));
  at = encode_arguments(at, time);

  const std::uint64_t wall_clock = clock::system_nanoseconds(CLOCK_REALTIME) - (board.now() - time);
  at = encode<"wall_clock">(at, time, clock_set, wall_clock / std::nano::den,
                            wall_clock % std::nano::den);

  using namespace std::string_view_literals;
  at = encode<"setting">(at, time, "TSCOPE_ON_FULL"sv,
                         board.wanted.drop_when_full ? "drop"sv : "wait"sv);
  at = encode<"setting">(at, time, "TSCOPE_EVENTS"sv, board.wanted.class_list().view());

  at = encode_clock(at, time);
  const auto offsets = board.time.offsets();
  for (std::size_t cpu = 0; cpu < offsets.size(); ++cpu)
    if (offsets[cpu].measured)
      at = encode<"cpu_offset">(at, time, cpu, offsets[cpu].ticks, offsets[cpu].uncertainty);
  return at;
}

char* encode_postamble(char* at, std::uint64_t time, std::string_view reason) {
  at = encode_clock(at, time);
  fixed_text<256> marker;
  marker << "log ends: " << reason;
  at = encode<"marker">(at, time, mended_text(marker.view(), 256));
  for (const std::uint32_t set : {process_set, clock_set}) at = encode<"set_delete">(at, time, set);
  return at;
}

} // namespace tscope::trace

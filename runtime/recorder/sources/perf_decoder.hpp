// What is asked of a perf event, and what its records then say.
#pragma once

#include "recorder/sources/log_clock.hpp"
#include "recorder/sources/perf_rings.hpp"
#include "recorder/sources/tracepoints.hpp"
#include "recorder/stacks/namer.hpp"

#include <unordered_map>

namespace tscope::recorder {

/// These must be taken in time order, since a sample is in the code that was there before it.
struct code_record {
  struct forked {
    pid_t parent;
  };
  struct replaced {};

  std::uint64_t time;
  pid_t process;
  pid_t thread;
  std::variant<forked, replaced, mapped_range, thread_snapshot> what;
};

struct perf_harvest {
  facts of_threads;
  std::vector<code_record> of_code;
  std::uint64_t lost = 0;
  std::uint64_t new_threads = 0;
  /// Roughly.
  std::size_t size = 0;
};

/// What the earlier records of one ring have said.
struct ring_memory {
  /// A thread that starts while we attach may have an event twice. Only the first one that samples
  /// it counts. Its other records do no harm if they repeat.
  std::unordered_map<pid_t, std::uint64_t> samplers;
  /// The last thread to send a packet to this machine, and when.
  pid_t sender = 0;
  std::uint64_t sent_at = 0;
};

/// For each fork, exec, mapping, switch and exit, and for samples unless `per_second` is 0.
perf_event_attr event_for(std::uint32_t per_second, std::size_t ring_size, bool in_kernel_too);
perf_event_attr event_for_tracepoint(std::uint16_t id);

struct decoding {
  same_moment now;
  /// The records of other processes are left out, unless this is 0.
  pid_t only;
  tracepoints points;
};

void decode(const perf_event_header& header, std::span<const char> record, const decoding& with,
            ring_memory& ring, perf_harvest& into);

} // namespace tscope::recorder

// The loop that every tracer's event benchmark shares. Arguments: KIND THREADS EVENTS_PER_THREAD.
#pragma once

#include <chrono>
#include <cstdio>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include <sched.h>

/// Without this, the kernel at times leaves two busy threads on one CPU for much of a short run.
inline void move_to_own_cpu(int rank) {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  for (unsigned cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &allowed) || rank-- != 0) continue;
    cpu_set_t own{};
    CPU_SET(cpu, &own);
    sched_setaffinity(0, sizeof own, &own);
  }
  sched_setaffinity(0, sizeof allowed, &allowed);
}

inline long peak_memory_kib() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != "VmHWM:";) {
  }
  long kib = 0;
  status >> kib;
  return kib;
}

/// Runs `record(events)` on each thread and then `finish()`. Prints nanoseconds per event of one
/// thread, and the peak memory in KiB.
template <class Record, class Finish> int time_events(char** argv, Record record, Finish finish) {
  const int threads = std::stoi(argv[2]);
  const long events = std::stol(argv[3]);
  const auto start = std::chrono::steady_clock::now();
  {
    std::vector<std::jthread> recorders;
    recorders.reserve(static_cast<std::size_t>(threads));
    for (int rank = 0; rank < threads; ++rank) {
      recorders.emplace_back([=] {
        move_to_own_cpu(rank);
        record(events);
      });
    }
  }
  finish();
  const std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;
  std::printf("%f %ld\n", elapsed.count() / static_cast<double>(events), peak_memory_kib());
  return 0;
}

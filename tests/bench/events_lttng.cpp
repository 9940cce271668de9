#include "tests/bench/event_loop.hpp"

#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "lttng_provider.h"

int main(int /*argc*/, char** argv) {
  // With no session, this would time a tracepoint that is off.
  if (!lttng_ust_tracepoint_enabled(bench, tick)) return 1;
  const auto ticks = [](long events) {
    for (long done = 0; done < events; ++done)
      lttng_ust_tracepoint(bench, tick, static_cast<unsigned>(done));
  };
  return time_events(argv, ticks, [] {});
}

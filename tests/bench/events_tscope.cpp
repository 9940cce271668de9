// tscope's side of the event benchmarks, and the floor: a bare loop that reads the counter.
#include "clock/counter.hpp"
#include "tests/bench/event_loop.hpp"

#include <tscope/trace.h>

namespace {

void read_counter(long events) {
  std::uint64_t sum = 0;
  for (long done = 0; done < events; ++done) sum += tscope::clock::read_counter();
  asm volatile("" : : "r"(sum));
}

void messages(long events) {
  for (long done = 0; done < events; ++done) TSCOPE_MESSAGE("tick");
}

void runs_and_stops(long events) {
  tscope_context context = TSCOPE_CONTEXT_CREATE();
  for (long done = 0; done < events; done += 2) {
    TSCOPE_CONTEXT_RUN(context);
    TSCOPE_CONTEXT_STOP(context, TSCOPE_STOP_YIELD);
  }
}

/// Each end is also a run or a stop of the thread.
void outermost_scopes(long events) {
  for (long done = 0; done < events; done += 2) {
    TSCOPE_SCOPE("outermost");
  }
}

void scopes(long events) {
  TSCOPE_SCOPE("outer");
  for (long done = 0; done < events; done += 2) {
    TSCOPE_SCOPE("inner");
  }
}

} // namespace

int main(int /*argc*/, char** argv) {
  const std::string kind = argv[1];
  if (kind == "floor") return time_events(argv, read_counter, [] {});
  TSCOPE_TRACE_START(nullptr);
  const auto close_log = [] { TSCOPE_TRACE_STOP("measured"); };
  if (kind == "message") return time_events(argv, messages, close_log);
  if (kind == "outermost") return time_events(argv, outermost_scopes, close_log);
  return time_events(argv, kind == "scope" ? scopes : runs_and_stops, close_log);
}

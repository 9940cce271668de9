// tscope's side of the event benchmarks, and the floor: a bare loop that reads the counter.
#include "clock/counter.hpp"
#include "tests/bench/event_loop.hpp"

#include <tscope/trace.h>

#include <atomic>
#include <utility>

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

/// Prints the longest time between two events of a busy thread, in microseconds, while another
/// thread takes a snapshot or else sleeps for about as long.
int time_longest_gap(bool takes_snapshot) {
  using std::chrono::steady_clock;
  std::atomic<int> stage{0};
  std::chrono::duration<double, std::micro> longest{0};
  std::thread busy([&] {
    move_to_own_cpu(1);
    scopes(1'000'000);
    stage = 1;
    for (auto last = steady_clock::now(); stage == 1;) {
      scopes(100);
      const auto now = steady_clock::now();
      longest = std::max<decltype(longest)>(longest, now - std::exchange(last, now));
    }
  });
  move_to_own_cpu(0);
  while (stage == 0) std::this_thread::yield();
  bool is_taken = true;
  if (takes_snapshot)
    is_taken = TSCOPE_TRACE_SNAPSHOT("snapshot") != 0;
  else
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
  stage = 2;
  busy.join();
  std::printf("%f\n", longest.count());
  return is_taken ? 0 : 1;
}

} // namespace

int main(int /*argc*/, char** argv) {
  const std::string kind = argv[1];
  if (kind == "floor") return time_events(argv, read_counter, [] {});
  TSCOPE_TRACE_START(nullptr);
  if (kind == "snapshot" || kind == "no-snapshot") return time_longest_gap(kind == "snapshot");
  // Writing a ring at the end takes the same time however long the run was.
  const bool is_ring = std::getenv("TSCOPE_ON_FULL") != nullptr;
  const auto close_log = [is_ring] {
    if (!is_ring) TSCOPE_TRACE_STOP("measured");
  };
  if (kind == "message") return time_events(argv, messages, close_log);
  if (kind == "outermost") return time_events(argv, outermost_scopes, close_log);
  return time_events(argv, kind == "scope" ? scopes : runs_and_stops, close_log);
}

// With no argument, a program that does nothing but trace one event. Given SECONDS, it logs
// CLOCK_MONOTONIC for that long.
#include "support/nanoseconds.hpp"

#include <tscope/trace.h>

#include <string>
#include <thread>

int main(int argc, char** argv) {
  TSCOPE_MARKER("started");
  for (int tenths = argc > 1 ? 10 * std::stoi(argv[1]) : -1; tenths >= 0; --tenths) {
    // The last of a few, once the caches are warm.
    for (int each = 0; each < 4; ++each)
      TSCOPE_MESSAGE(std::to_string(tscope::system_nanoseconds()).c_str());
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

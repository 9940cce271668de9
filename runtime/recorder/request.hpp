// What a recorder is started for, and how it talks to whoever started it:
//
//   tscope-recorder MODE PID LOG DESCRIPTOR [DELAY DURATION [PROGRAM ARGUMENT...]]
//
// The descriptor is the log's, or -1. Times are nanoseconds, or 0. Its settings come from its
// variables, and its standard input is a socket that keeps each message whole.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>

namespace tscope::recorder {

struct request {
  enum class mode : std::uint8_t {
    started,       ///< by ts-record. The process waits to become the program
    attached,      ///< to a running process
    attached_tree, ///< and its descendants
    alone,         ///< by the process itself, for what it logs
  };

  mode is = mode::alone;
  pid_t root = 0;
  std::string log;
  int descriptor = -1;
  std::uint64_t delay = 0;
  std::uint64_t duration = 0;
  /// Each word ends with a NUL.
  std::string command;

  explicit request(std::span<char*> words) {
    constexpr auto names =
        std::to_array<std::string_view>({"started", "attached", "attached-tree", "alone"});
    const auto* const known = words.size() >= 4 ? std::ranges::find(names, words[0]) : names.end();
    if (known == names.end())
      throw std::invalid_argument(
          "it is started by ts-record and by traced programs, and not by hand");
    is = static_cast<mode>(known - names.begin());
    root = std::stoi(words[1]);
    log = words[2];
    descriptor = std::stoi(words[3]);
    if (words.size() < 6) return;
    delay = std::stoull(words[4]);
    duration = std::stoull(words[5]);
    for (const char* each : words.subspan(6)) command.append(each).append(1, '\0');
  }
};

} // namespace tscope::recorder

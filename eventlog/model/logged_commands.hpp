// The command lines in a log, as a report may show them. Formats 1 and 2 and other runtimes' logs
// have every word, passwords too.
#pragma once

#include "reader/event.hpp"

#include <string>

namespace tscope::eventlog {

class logged_commands {
public:
  /// For a pass in any order.
  void add(const event& each);

  /// The first, with spaces between its words.
  [[nodiscard]] std::string program() const;
  [[nodiscard]] std::string for_shell() const;
  /// For a thread's name, which in a tree is its command.
  [[nodiscard]] std::string label(std::string_view logged) const;

private:
  [[nodiscard]] std::string shown(std::string_view words) const;

  /// With a NUL between words.
  std::string first_;
  bool keeps_all_ = false;
  bool has_commands_ = false;
  bool has_raw_labels_ = false;
};

} // namespace tscope::eventlog

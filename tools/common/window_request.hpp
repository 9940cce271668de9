// The part of a log that a user asks for.
#pragma once

#include "model/time_window.hpp"

#include <optional>
#include <string>

namespace tscope::tools {

struct window_request {
  eventlog::time_window times;
  std::optional<std::string> from_marker{};
  std::optional<std::string> to_marker{};

  [[nodiscard]] bool has_markers() const { return from_marker || to_marker; }

  [[nodiscard]] bool is_whole() const {
    return !has_markers() && times.from == 0 && times.to == eventlog::time_window::no_end;
  }

  /// Throws `usage_error` if it is empty in any log.
  void check() const;
};

} // namespace tscope::tools

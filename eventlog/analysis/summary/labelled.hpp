// The layout of ts-stat's first screen: a label, and text that hangs beside it.
#pragma once

#include "text/table.hpp"

#include <fmt/format.h>

namespace tscope::eventlog {

inline constexpr std::string_view hanging = "              ";

inline std::string labelled(std::string_view label, const std::string& text) {
  return wrapped(fmt::format("{:<{}}", label, hanging.size()), text, hanging);
}

inline std::string labelled(std::string_view label, const table& rows) {
  return rows.text(hanging).replace(0, label.size(), label);
}

/// To three digits.
inline std::string multiple(double factor) {
  return fmt::format("{:.{}f}", factor, (factor < 9.995 ? 1 : 0) + (factor < 99.95 ? 1 : 0));
}

} // namespace tscope::eventlog

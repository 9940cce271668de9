// The layout of ts-stat's first screen: a label, and text that hangs beside it.
#pragma once

#include "text/table.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

namespace tscope::eventlog {

inline constexpr std::string_view hanging = "              ";

inline std::string labelled(std::string_view label, const std::string& text) {
  return wrapped(fmt::format("{:<{}}", label, hanging.size()), text, hanging);
}

inline std::string labelled(std::string_view label, const table& rows) {
  return rows.text(hanging).replace(0, label.size(), label);
}

} // namespace tscope::eventlog

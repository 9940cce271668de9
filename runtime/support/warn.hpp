#pragma once

#include "support/fixed_text.hpp"

namespace tscope {

using warning_text = fixed_text<1000>;

/// With the prefix and the line's end, and no control character.
fixed_text<1024> warning_line(std::string_view text);

void write_warning(std::string_view text);

/// Prints one line on standard error. It is safe in a signal handler.
template <class... Parts> [[gnu::cold, gnu::noinline]] void warn(const Parts&... parts) {
  warning_text text;
  (text << ... << parts);
  write_warning(text.view());
}

/// Like strerror, and safe in a signal handler.
std::string_view describe_error(int error);

} // namespace tscope

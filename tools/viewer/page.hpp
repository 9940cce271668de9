// The one page of ts-report and ts-view.
#pragma once

#include "text/json_writer.hpp"

#include <map>

namespace tscope::viewer {

/// What `write(json)` writes, as text.
template <class Write> std::string as_json(Write write) {
  std::string text;
  eventlog::text_buffer buffer([&](std::string_view bytes) { text += bytes; });
  eventlog::json_writer json(buffer);
  write(json);
  buffer.flush();
  return text;
}

/// With that JSON inside, it asks for nothing. With none, it asks the server that it came from.
std::string page_with(std::string_view data);

/// A page of plain HTML in the same style. Its links of the class "run" open those of `pages` that
/// they name.
std::string front_page_with(std::string_view body, const std::map<std::string, std::string>& pages);

std::string base64(std::string_view bytes);

} // namespace tscope::viewer

#include "viewer/page.hpp"

#include <boost/beast/core/detail/base64.hpp>

// Meson makes it from the files in page/.
#include <fmt/format.h>
#include <page_parts.hpp>

namespace tscope::viewer {

std::string base64(std::string_view bytes) {
  namespace codec = boost::beast::detail::base64;
  std::string text(codec::encoded_size(bytes.size()), '\0');
  codec::encode(text.data(), bytes.data(), bytes.size());
  return text;
}

std::string page_with(std::string_view data) {
  const std::string policy = fmt::format(
      "default-src 'none'; script-src 'unsafe-inline' data:; style-src 'unsafe-inline'; "
      "img-src data:; connect-src '{}'",
      data.empty() ? "self" : "none");
  std::string page = fmt::format(fmt::runtime(page_markup), fmt::arg("policy", policy));
  page.append("<style>\n").append(page_style).append("</style>\n");

  page += R"(<script type="application/json" id="data">)";
  // In a script element, nothing but "<" could end the data early.
  for (const char letter : data) letter == '<' ? page += "\\u003c" : page += letter;
  page += "</script>\n";

  // So the modules need no bundler, and no requests.
  page += "<script type=\"importmap\">" + as_json([](eventlog::json_writer& json) {
            json.object([&] {
              json.key("imports").object([&] {
                for (const auto& [name, source] : page_modules)
                  json(name, "data:text/javascript;charset=utf-8;base64," + base64(source));
              });
            });
          });
  return page + "</script>\n<script type=\"module\">import 'main.js';</script>\n";
}

} // namespace tscope::viewer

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

namespace {

std::string head_of_page(bool asks_server) {
  return fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline' data:; style-src 'unsafe-inline'; img-src data:; connect-src '{}'">
<link rel="icon" href="data:,">
<title>tscope</title>
<style>
{}</style>
<body>
)",
                     asks_server ? "self" : "none", page_style);
}

std::string data_element(std::string_view json) {
  std::string element = R"(<script type="application/json" id="data">)";
  // In a script element, nothing but "<" could end the data early.
  for (const char letter : json) letter == '<' ? element += "\\u003c" : element += letter;
  return element + "</script>\n";
}

} // namespace

std::string front_page_with(std::string_view body,
                            const std::map<std::string, std::string>& pages) {
  std::string page = head_of_page(false).append(body);
  if (pages.empty()) return page;
  page += data_element(as_json([&](eventlog::json_writer& json) {
    json.object([&] {
      for (const auto& [name, html] : pages) json(name + "/", html);
    });
  }));
  return page.append("<script type=\"module\">").append(links_to_pages).append("</script>\n");
}

std::string page_with(std::string_view data) {
  std::string page = head_of_page(data.empty()).append(page_markup) + data_element(data);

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

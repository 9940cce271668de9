// Serves the page and its questions, on loopback alone and under a path that only we know.
#pragma once

#include "ts-view/followed_log.hpp"
#include "viewer/source_files.hpp"

namespace tscope::tools {

/// One log at the top, or else a page there that leads to several.
struct served {
  std::string front_page;
  /// The log whose page is in that folder of the address, or null.
  std::function<followed_log*(const std::string& folder)> log_in;
  viewer::source_files sources;
  /// From `changes_between`, or empty.
  std::string changes{};
};

class server {
public:
  /// Port 0 is any that is free. The logs must outlive it. Throws if the port cannot be had.
  server(served what, std::uint16_t port);
  server(const server&) = delete;
  server& operator=(const server&) = delete;
  ~server();

  [[nodiscard]] const std::string& address() const;

private:
  class parts;
  std::unique_ptr<parts> parts_;
};

} // namespace tscope::tools

// Serves the page and its questions, on loopback alone and under a path that only we know.
#pragma once

#include "ts-view/followed_log.hpp"

namespace tscope::tools {

class server {
public:
  /// Port 0 is any that is free. The log must outlive it. Throws if the port cannot be had.
  server(followed_log& log, std::uint16_t port);
  server(const server&) = delete;
  server& operator=(const server&) = delete;
  ~server();

  [[nodiscard]] const std::string& address() const;

private:
  class parts;
  std::unique_ptr<parts> parts_;
};

} // namespace tscope::tools

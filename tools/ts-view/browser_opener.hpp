#pragma once

#include <string>

namespace tscope::tools {

/// Starts a browser on an address. Anyone can read a process's arguments, so the browser is given
/// a private file that leads there, which lasts as long as this does.
class browser_opener {
public:
  explicit browser_opener(const std::string& address);
  browser_opener(const browser_opener&) = delete;
  browser_opener& operator=(const browser_opener&) = delete;
  ~browser_opener();

private:
  std::string path_;
};

} // namespace tscope::tools

// The logs of a sweep. Each is indexed when it is first looked at.
#pragma once

#include "ts-view/followed_log.hpp"

#include <filesystem>
#include <map>
#include <thread>

namespace tscope::tools {

class sweep_logs {
public:
  explicit sweep_logs(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// Null if the sweep has no log of that name. Any thread may call it.
  followed_log* open(const std::string& name);

private:
  struct opened {
    explicit opened(const std::string& path);
    opened(const opened&) = delete;
    opened& operator=(const opened&) = delete;
    ~opened() { log.stop(); }

    followed_log log;
    std::jthread follower;
  };

  std::filesystem::path folder_;
  std::mutex mutex_;
  std::map<std::string, opened> logs_;
};

} // namespace tscope::tools

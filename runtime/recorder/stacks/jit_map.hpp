// The names of compiled code that the JVM, Node and others write to /tmp/perf-PID.map.
#pragma once

#include "kernel/proc_ids.hpp"

#include <cstdint>
#include <fstream>
#include <map>
#include <sstream>
#include <string>

#include <sys/stat.h>
#include <unistd.h>

namespace tscope::recorder {

class jit_map {
public:
  explicit jit_map(pid_t process) : path_("/tmp/perf-" + std::to_string(process) + ".map") {
    struct stat status{};
    owner_ = stat(kernel::folder_of(process).c_str(), &status) == 0 ? status.st_uid : geteuid();
  }

  /// Takes the whole lines that are new. Anyone can write to /tmp, so the file must be the
  /// process's.
  void read_more() {
    constexpr std::size_t most_names = 1'000'000;
    struct stat status{};
    if (lstat(path_.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_uid != owner_)
      return;
    // The JVM writes it afresh each time.
    if (status.st_size < read_) read_ = 0;
    if (status.st_size == read_) return;
    std::ifstream file(path_);
    file.seekg(read_);
    for (std::string line;
         std::getline(file, line) && !file.eof() && by_start_.size() < most_names;) {
      read_ += static_cast<off_t>(line.size() + 1);
      std::istringstream fields(line);
      std::uint64_t start = 0;
      std::uint64_t size = 0;
      std::string name;
      if (!std::getline(fields >> std::hex >> start >> size >> std::ws, name) ||
          start + size <= start)
        continue;
      // New code replaces what was there.
      by_start_.erase(by_start_.lower_bound(start), by_start_.lower_bound(start + size));
      by_start_[start] = {size, std::move(name)};
    }
  }

  /// Empty if it has none.
  [[nodiscard]] std::string_view name_at(std::uint64_t address) const {
    auto found = by_start_.upper_bound(address);
    if (found == by_start_.begin()) return {};
    --found;
    return address - found->first < found->second.size ? std::string_view(found->second.name)
                                                       : std::string_view();
  }

private:
  struct code {
    std::uint64_t size = 0;
    std::string name;
  };

  std::string path_;
  uid_t owner_;
  off_t read_ = 0;
  std::map<std::uint64_t, code> by_start_;
};

} // namespace tscope::recorder

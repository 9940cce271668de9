// The names of compiled code that the JVM, Node and others write to /tmp/perf-PID.map.
#pragma once

#include "support/small_file.hpp"

#include <map>
#include <optional>
#include <string>

#include <sys/stat.h>

namespace tscope::recorder {

class jit_map {
public:
  /// While the process lives, since it may have its own /tmp and its own idea of its id.
  explicit jit_map(pid_t process);

  /// Takes the whole lines that are new.
  void read_more();

  /// Empty if it has none.
  [[nodiscard]] std::string_view name_at(std::uint64_t address) const;

private:
  struct code {
    std::uint64_t size = 0;
    std::string name;
  };

  void take_line(std::string_view line);
  [[nodiscard]] std::string text_at(off_t offset, std::size_t size) const;

  /// Its /tmp, unless that is ours.
  std::optional<input_file> folder_;
  std::string path_;
  uid_t owner_ = 0;
  /// It stays open, since the process may remove it.
  std::optional<input_file> file_;
  struct stat as_read_{};
  off_t read_ = 0;
  /// What ends there, unless the file has been written afresh.
  std::string last_line_;
  std::map<std::uint64_t, code> by_start_;
};

} // namespace tscope::recorder

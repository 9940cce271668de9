// The source files that a log names. It may name any file, so only those under some folders count.
#pragma once

#include "text/json_writer.hpp"

#include <filesystem>
#include <vector>

namespace tscope::viewer {

class source_files {
public:
  /// A file that has moved is also looked for in `given`, by the end of its path.
  source_files(const std::vector<std::string>& given, bool has_working_folder);

  [[nodiscard]] bool has(const std::string& name) const { return !find(name).empty(); }

  /// An object with its `text`, or null, and a `notice`. `run_began` is in nanoseconds since 1970,
  /// or 0.
  void write(eventlog::json_writer& json, const std::string& name, std::uint64_t run_began) const;

private:
  [[nodiscard]] std::filesystem::path find(const std::string& name) const;
  /// Without links, or empty unless that is a plain file under one of the folders.
  [[nodiscard]] std::filesystem::path allowed(const std::filesystem::path& path) const;

  /// Those that were given come first.
  std::vector<std::filesystem::path> folders_;
  std::size_t given_;
};

} // namespace tscope::viewer

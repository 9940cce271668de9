// Where indexes are kept: one file for each log, in the user's cache folder.
#pragma once

#include "index/index_file.hpp"

#include <filesystem>
#include <optional>

namespace tscope::eventlog::index {

/// It changes whenever the log does, or the tools. Nothing unless the log is a regular file.
std::optional<std::string> identity_of(const std::string& log);

/// Null if there is none. It may be stale or damaged.
std::unique_ptr<index_file> open_cached(const std::string& log);
void remove_cached(const std::string& log);

/// A file for an index that is being built. It is removed unless it is kept.
class new_index {
public:
  /// In the cache, or else in TMPDIR. Throws std::system_error.
  explicit new_index(bool is_for_cache);
  new_index(const new_index&) = delete;
  new_index& operator=(const new_index&) = delete;
  ~new_index();

  [[nodiscard]] index_file& file() const { return *file_; }
  std::unique_ptr<index_file> take_file() { return std::move(file_); }

  /// For one in the cache. Those that were used longest ago make room for it.
  void keep_for(const std::string& log);

private:
  std::string path_;
  std::unique_ptr<index_file> file_;
};

} // namespace tscope::eventlog::index

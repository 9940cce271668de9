// The log that the server answers from. It is indexed again whenever it changes.
#pragma once

#include "ts-view/indexed_log.hpp"

#include <mutex>

namespace tscope::tools {

class followed_log {
public:
  struct state {
    /// Null until the first index is ready.
    std::shared_ptr<const indexed_log> log;
    /// It counts the indexes.
    unsigned edition = 0;
    bool is_live = false;
  };

  /// Reads the header. Throws, with the log's name.
  explicit followed_log(std::string path);

  /// Builds the first index, and then follows the log until `stop`.
  void run();
  /// For a signal handler too.
  void stop() { indexing_.is_abandoned = true; }

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] state now() const;
  [[nodiscard]] double share_indexed() const { return indexing_.share; }
  void note_damaged_index() { has_damaged_index_ = true; }

private:
  void publish(std::shared_ptr<indexed_log> fresh);
  void index_first();
  void look_again();

  std::string path_;
  std::shared_ptr<indexed_log> first_;
  progress indexing_;
  std::atomic<bool> has_damaged_index_{false};
  std::optional<std::string> last_tried_;

  mutable std::mutex mutex_;
  state state_;
};

} // namespace tscope::tools

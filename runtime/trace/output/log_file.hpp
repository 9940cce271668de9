// The file or FIFO that a log goes to.
//
// A regular file is a whole log at every moment, so that SIGKILL cannot spoil it. It ends with a
// provisional end, which the next append replaces.
#pragma once

#include "format/encoder.hpp"
#include "support/log_path.hpp"
#include "trace/output/piece_list.hpp"

#include <optional>

#include <sys/stat.h>
#include <unistd.h>

namespace tscope::trace {

/// Whoever waits for a write, which may be slow.
class write_watcher {
public:
  /// The file has taken some bytes.
  virtual void note_progress() = 0;
  /// Asked again and again while a pipe is full or has no reader.
  virtual bool gives_up() = 0;

protected:
  ~write_watcher() = default;
};

class log_file {
public:
  static constexpr std::size_t largest_provisional_end = std::size_t{64} << 10U;

  /// Opens `requested`, or for null the usual place. A failure gives a warning.
  bool open(const char* requested);

  /// The last `provisional_size` bytes stay only until the next call. Without that size, all stay
  /// behind the old end until a call that has one. A failure gives a warning.
  bool append(piece_list& bytes, std::optional<std::size_t> provisional_size,
              write_watcher& watcher);

  void close();

  /// After the descriptor has gone to another process.
  void let_go();
  /// In the process that it has gone to.
  void take_over(std::string_view path, std::optional<int> descriptor);
  /// After a copy of this has gone to the writer.
  void forget_descriptor() { descriptor_.reset(); }

  [[nodiscard]] std::optional<int> descriptor() const { return descriptor_; }
  [[nodiscard]] std::string_view path() const { return path_.view(); }

  [[nodiscard]] bool is_regular() const { return is_regular_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }

private:
  enum class claim : std::uint8_t { ours, taken, failed };

  void note_identity();
  claim try_to_claim(bool spare_others);
  bool open_descriptor(int flags);
  [[nodiscard]] bool has_descriptor() const;
  bool recover_descriptor();
  [[nodiscard]] std::size_t head_size() const;
  bool write_behind_end(piece_list& bytes, write_watcher& watcher);
  bool bring_into_view(write_watcher& watcher);
  bool write_at(std::uint64_t offset, piece_list& bytes, write_watcher& watcher);
  bool write_to_stream(piece_list& bytes, write_watcher& watcher);

  path_text pattern_; ///< kept for a forked child
  path_text path_;
  pid_t opener_ = 0;
  std::optional<int> descriptor_;
  dev_t device_ = 0;
  ino_t inode_ = 0;
  bool is_regular_ = false;
  bool awaits_reader_ = false;
  std::uint64_t size_ = 0;
  std::size_t provisional_size_ = 0;
  std::uint64_t unseen_size_ = 0; ///< of which the first are in `head_`
  piece_list head_pieces_;
  std::array<char, largest_provisional_end + eventlog::reader_stop.size()> head_{};
};

} // namespace tscope::trace

#include "trace/output/log_file.hpp"

#include "format/encoder.hpp"
#include "support/environment.hpp"
#include "support/host_guard.hpp"
#include "support/warn.hpp"
#include "trace/output/process_facts.hpp"
#include "trace/output/relatives.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/resource.h>

namespace tscope::trace {
namespace {

using eventlog::reader_stop;

constexpr std::size_t large_write_size = std::size_t{256} << 10U;
constexpr int full_pipe_poll_ms = 50;
constexpr int absent_reader_poll_ms = 5;

/// Far from the numbers that a program gets after closing all its descriptors.
int move_out_of_the_way(int descriptor) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  // The kernel takes milliseconds to grow the table of a process that has threads, beyond 64.
  const rlim_t high = std::min<rlim_t>(limit.rlim_cur, has_other_threads() ? 64 : 1024) * 15 / 16;
  const int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, static_cast<int>(high));
  if (moved < 0) return descriptor;
  close(descriptor);
  return moved;
}

} // namespace

bool log_file::open(const char* requested) {
  const bool is_forked = opener_ != 0 && opener_ != getpid();
  const path_text earlier_path = path_;
  if (requested != nullptr || !is_forked) pattern_.clear();
  if (requested != nullptr) pattern_ << requested;
  opener_ = getpid();
  size_ = unseen_size_ = provisional_size_ = 0;

  const std::string_view pattern =
      pattern_.view().empty() ? variable("TSCOPE_OUTPUT") : pattern_.view();
  const path_text wanted = expand_log_path(pattern);
  claim result = claim::taken;
  const bool is_spoken_for = is_forked && wanted.view() == earlier_path.view();
  unsigned attempt = is_spoken_for && wanted.view() != "/dev/null" ? 1 : 0;
  for (; result == claim::taken && attempt < 100; ++attempt) {
    path_ = attempt == 0 ? wanted : alternative_log_path(wanted, attempt);
    result = try_to_claim(requested == nullptr || attempt != 0);
  }
  if (result != claim::ours) {
    const bool is_from_variable = pattern_.view().empty() && !pattern.empty();
    warn("cannot write the log to ", path_.view(), is_from_variable ? " (TSCOPE_OUTPUT)" : "", ": ",
         describe_error(errno), "; running untraced");
    return false;
  }
  if (attempt > 1 && !is_forked) warn(wanted.view(), " is another run's; writing ", path_.view());
  return true;
}

void log_file::take_over(std::string_view path, std::optional<int> descriptor) {
  path_ << path;
  opener_ = getpid();
  descriptor_ = descriptor;
  awaits_reader_ = !descriptor;
  note_identity();
}

log_file::claim log_file::try_to_claim(bool spare_others) {
  awaits_reader_ = false;
  if (!open_descriptor(O_CREAT)) {
    struct stat status{};
    awaits_reader_ =
        errno == ENXIO && stat(path_.c_str(), &status) == 0 && S_ISFIFO(status.st_mode);
    is_regular_ = false;
    return awaits_reader_ ? claim::ours : claim::failed;
  }
  struct stat status{};
  fstat(*descriptor_, &status);
  if (S_ISCHR(status.st_mode)) return claim::ours;
  const bool is_locked = flock(*descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  const bool is_spared = is_regular_ && spare_others && is_log_of_a_relative(path_.c_str());
  if (is_locked || is_spared) {
    close();
    errno = EBUSY;
    return claim::taken;
  }
  // After a cut to zero, ext4 writes the whole file to disk when it is closed.
  if (!is_regular_ || status.st_size == 0 || ftruncate(*descriptor_, 1) == 0) return claim::ours;
  const errno_guard keep_errno;
  close();
  return claim::failed;
}

bool log_file::open_descriptor(int flags) {
  const int opened =
      ::open(path_.c_str(), flags | O_WRONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0666);
  if (opened < 0) return false;
  descriptor_ = move_out_of_the_way(opened);
  note_identity();
  return true;
}

void log_file::note_identity() {
  struct stat status{};
  fstat(descriptor_.value_or(-1), &status);
  device_ = status.st_dev;
  inode_ = status.st_ino;
  is_regular_ = S_ISREG(status.st_mode);
}

/// The host may have closed our descriptor, and opened a file of its own under that number.
bool log_file::has_descriptor() const {
  struct stat status{};
  return descriptor_ && fstat(*descriptor_, &status) == 0 && status.st_dev == device_ &&
         status.st_ino == inode_;
}

bool log_file::recover_descriptor() {
  if (has_descriptor()) return true;
  const auto file = std::pair(device_, inode_);
  descriptor_.reset();
  if (!open_descriptor(0)) return false;
  if ((awaits_reader_ || file == std::pair(device_, inode_)) &&
      (flock(*descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)) {
    awaits_reader_ = false;
    return true;
  }
  close();
  errno = EBUSY;
  return false;
}

void log_file::let_go() {
  if (descriptor_) ::close(*descriptor_);
  descriptor_.reset();
}

void log_file::close() {
  if (has_descriptor()) {
    // To the nanosecond, for `is_log_of_a_relative`.
    std::array<timespec, 2> times{{{.tv_sec = 0, .tv_nsec = UTIME_OMIT}, {}}};
    clock_gettime(CLOCK_REALTIME, &times[1]);
    const bool is_opener = opener_ == getpid();
    if (is_regular_ && size_ != 0 && is_opener) futimens(*descriptor_, times.data());
    ::close(*descriptor_);
  }
  descriptor_.reset();
}

bool log_file::append(piece_list& bytes, std::optional<std::size_t> provisional_size,
                      write_watcher& watcher) {
  const std::uint64_t size = unseen_size_ + bytes.size();
  bool is_written =
      is_regular_ ? write_behind_end(bytes, watcher) : write_to_stream(bytes, watcher);
  if (is_written && is_regular_ && provisional_size) is_written = bring_into_view(watcher);
  if (!is_written) {
    // A stall has had its warning.
    if (errno != ETIMEDOUT)
      warn("cannot write the log to ", path_.view(), ": ", describe_error(errno),
           "; tracing has stopped");
    return false;
  }
  if (is_regular_ && !provisional_size) return true;
  provisional_size_ = provisional_size.value_or(0);
  size_ += size - provisional_size_;
  unseen_size_ = 0;
  return true;
}

/// The bytes that replace the old end, and the stop for readers that follows it.
std::size_t log_file::head_size() const {
  return provisional_size_ != 0 ? provisional_size_ + reader_stop.size() : 0;
}

/// SIGKILL can cut a long write short. So all but the head goes behind the old end, where no reader
/// looks, and one short write later brings it into view.
bool log_file::write_behind_end(piece_list& bytes, write_watcher& watcher) {
  const std::uint64_t before = unseen_size_;
  unseen_size_ += bytes.size();
  if (before < head_size())
    bytes.remove_prefix(std::min<std::size_t>(head_size() - before, bytes.size()),
                        head_.data() + before);
  if (bytes.size() == 0) return true;
  const bool needs_stop = head_size() != 0 && before <= head_size();
  if (needs_stop) bytes.add_in_front(reader_stop);
  const std::size_t size = bytes.size();
  const std::uint64_t offset = size_ + unseen_size_ - size;

  // Reserving the blocks at once spares ext4 its bookkeeping for each. A failure shows in the
  // write.
  if (size > large_write_size && has_descriptor())
    fallocate(*descriptor_, FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
              static_cast<off_t>(size));
  if (write_at(offset, bytes, watcher)) return true;

  // On a full disk, what did fit is still worth reading.
  const errno_guard keep_errno;
  if (!needs_stop || size - bytes.size() >= reader_stop.size()) bring_into_view(watcher);
  return false;
}

bool log_file::bring_into_view(write_watcher& watcher) {
  head_pieces_.clear();
  head_pieces_.add({head_.data(), std::min<std::size_t>(head_size(), unseen_size_)});
  return write_at(size_, head_pieces_, watcher) &&
         (unseen_size_ >= provisional_size_ ||
          ftruncate(*descriptor_, static_cast<off_t>(size_ + unseen_size_)) == 0);
}

bool log_file::write_at(std::uint64_t offset, piece_list& bytes, write_watcher& watcher) {
  while (bytes.size() != 0) {
    if (!recover_descriptor()) return false;
    const ssize_t written =
        pwritev(*descriptor_, bytes.pieces().data(), static_cast<int>(bytes.pieces().size()),
                static_cast<off_t>(offset));
    // EBADF: the host closed the descriptor just now.
    if (written < 0 && (errno == EINTR || (errno == EBADF && !has_descriptor()))) continue;
    if (written == 0) errno = ENOSPC;
    if (written <= 0) return false;
    bytes.remove_prefix(static_cast<std::size_t>(written));
    offset += static_cast<std::uint64_t>(written);
    watcher.note_progress();
  }
  return true;
}

bool log_file::write_to_stream(piece_list& bytes, write_watcher& watcher) {
  while (bytes.size() != 0) {
    const bool is_open = recover_descriptor();
    if (!is_open && (!awaits_reader_ || errno != ENXIO)) return false;
    const ssize_t written = is_open ? writev(*descriptor_, bytes.pieces().data(),
                                             static_cast<int>(bytes.pieces().size()))
                                    : 0;
    if (written > 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
      watcher.note_progress();
      continue;
    }
    if (written < 0 && errno != EAGAIN && errno != EINTR) return false;

    if (watcher.gives_up()) {
      errno = ETIMEDOUT;
      return false;
    }
    pollfd stream{.fd = descriptor_.value_or(-1), .events = POLLOUT, .revents = 0};
    poll(&stream, 1, is_open ? full_pipe_poll_ms : absent_reader_poll_ms);
  }
  return true;
}

} // namespace tscope::trace

#include "common/output.hpp"

#include "common/command.hpp"

#include <filesystem>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace tscope::tools {
namespace {

namespace fs = std::filesystem;

bool is_same_file(const struct stat& file, const std::string& input) {
  struct stat other{};
  return (input == "-" ? fstat(STDIN_FILENO, &other) : stat(input.c_str(), &other)) == 0 &&
         other.st_dev == file.st_dev && other.st_ino == file.st_ino;
}

std::string name_beside(const std::string& path) {
  return fs::path(path).replace_filename(".tscope-" + std::to_string(getpid()) + ".tmp");
}

} // namespace

output::output(const std::string& path, std::span<const std::string> inputs)
    : path_(path == "-" ? "" : path) {
  struct stat existing{};
  const bool exists =
      (path_.empty() ? fstat(descriptor_, &existing) : stat(path_.c_str(), &existing)) == 0;
  for (const std::string& input : inputs)
    if (exists && S_ISREG(existing.st_mode) && is_same_file(existing, input))
      throw usage_error("the output would overwrite the input " + input);
  if (path_.empty()) return;

  replaces_ = !exists || S_ISREG(existing.st_mode);
  // A link stays a link.
  if (exists && replaces_) path_ = fs::canonical(path_);
  if (replaces_)
    open_temporary();
  else
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor_ < 0) fail();
  if (exists && replaces_) fchmod(descriptor_, existing.st_mode & ACCESSPERMS);
}

/// A file with no name leaves nothing behind, however the command ends.
void output::open_temporary() {
  const fs::path folder = fs::path(path_).parent_path();
  descriptor_ = access("/proc/self/fd", X_OK) == 0 ? open(folder.empty() ? "." : folder.c_str(),
                                                          O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666)
                                                   : -1;
  if (descriptor_ >= 0) return;
  descriptor_ = open(name_beside(path_).c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
  if (descriptor_ >= 0) temporary_ = name_beside(path_);
}

output::~output() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
  if (!path_.empty()) close(descriptor_);
}

void output::write(std::string_view bytes) {
  // Standard output may be watched as it comes.
  constexpr std::size_t worth_a_call = 32U << 10U;
  const bool can_wait = replaces_ && bytes.size() < worth_a_call;
  if (can_wait) pending_ += bytes;
  if (can_wait && pending_.size() < 4 * worth_a_call) return;
  write_out(pending_);
  pending_.clear();
  if (!can_wait) write_out(bytes);
}

void output::write_out(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0) fail();
    bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

void output::commit() {
  if (!replaces_) return;
  write_out(pending_);
  if (temporary_.empty()) {
    if (linkat(AT_FDCWD, ("/proc/self/fd/" + std::to_string(descriptor_)).c_str(), AT_FDCWD,
               name_beside(path_).c_str(), AT_SYMLINK_FOLLOW) != 0)
      fail();
    temporary_ = name_beside(path_);
  }
  if (rename(temporary_.c_str(), path_.c_str()) != 0) fail();
  temporary_.clear();
}

bool output::is_terminal() const {
  return isatty(descriptor_) != 0;
}

void output::fail() const {
  throw std::system_error(errno, std::generic_category(),
                          "cannot write " + (path_.empty() ? "the output" : path_));
}

} // namespace tscope::tools

#include "common/output.hpp"

#include "common/command.hpp"

#include <array>
#include <climits>
#include <csignal>
#include <filesystem>
#include <fstream>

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

bool is_log(const std::string& path) {
  std::string opening(4, '\0');
  return std::ifstream(path).read(opening.data(), std::ssize(opening)) && opening == "hdrb";
}

/// For the signal handler. A command has one output.
std::array<char, PATH_MAX> partial_path{};

void remove_partial_and_end(int signal) {
  unlink(partial_path.data());
  (void)raise(signal);
}

/// Beside the output, since only there can it be renamed to that.
int open_partial_for(const fs::path& path) {
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGABRT}) {
    struct sigaction action{};
    if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_handler = remove_partial_and_end;
    action.sa_flags = static_cast<int>(SA_RESETHAND);
    sigaction(signal, &action, nullptr);
  }
  const std::string pattern = path.parent_path() / "tscope-partial-XXXXXX";
  partial_path.at(pattern.copy(partial_path.data(), partial_path.size() - 1)) = '\0';
  return mkostemp(partial_path.data(), O_CLOEXEC);
}

mode_t mode_of_new_files() {
  const mode_t mask = umask(0);
  umask(mask);
  return DEFFILEMODE & ~mask;
}

} // namespace

output::output(const std::string& path, std::span<const std::string> inputs, content is)
    : path_(path == "-" ? "" : path) {
  struct stat existing{};
  const bool exists =
      (path_.empty() ? fstat(descriptor_, &existing) : stat(path_.c_str(), &existing)) == 0;
  for (const std::string& input : inputs)
    if (exists && S_ISREG(existing.st_mode) && is_same_file(existing, input))
      throw usage_error("the output would overwrite the input " + input);
  if (path_.empty()) return;
  // That is how it looks when the name after -o has been forgotten.
  if (is == content::answer && exists && S_ISREG(existing.st_mode) && is_log(path_))
    throw usage_error("the output would overwrite the log " + path_);

  replaces_ = !exists || S_ISREG(existing.st_mode);
  // A link stays a link.
  if (exists && replaces_) path_ = fs::canonical(path_);
  descriptor_ = replaces_ ? open_partial_for(path_) : open(path_.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor_ < 0) fail();
  if (replaces_) fchmod(descriptor_, exists ? existing.st_mode & ACCESSPERMS : mode_of_new_files());
}

output::~output() {
  if (replaces_) unlink(partial_path.data());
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
  if (rename(partial_path.data(), path_.c_str()) != 0) fail();
}

bool output::is_terminal() const {
  return isatty(descriptor_) != 0;
}

void output::fail() const {
  throw std::system_error(errno, std::generic_category(),
                          "cannot write " + (path_.empty() ? "the output" : path_));
}

} // namespace tscope::tools

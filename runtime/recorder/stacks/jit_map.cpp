#include "recorder/stacks/jit_map.hpp"

#include "recorder/stacks/mapped_files.hpp"

#include "support/nanoseconds.hpp"

#include <sstream>
#include <utility>

#include <fmt/format.h>

namespace tscope::recorder {

jit_map::jit_map(pid_t process) {
  struct stat its{};
  owner_ = stat(fmt::format("/proc/{}", process).c_str(), &its) == 0 ? its.st_uid : geteuid();
  const std::string folder = fmt::format("/proc/{}/root/tmp", process);
  if (struct stat ours{}; stat(folder.c_str(), &its) == 0 && stat("/tmp", &ours) == 0 &&
                          S_ISDIR(its.st_mode) &&
                          (its.st_dev != ours.st_dev || its.st_ino != ours.st_ino))
    folder_.emplace(folder.c_str());
  path_ = fmt::format("{}perf-{}.map", folder_ ? "" : "/tmp/", own_id_of(process));
}

std::string jit_map::text_at(off_t offset, std::size_t size) const {
  std::string text(size, '\0');
  const ssize_t got = file_ ? pread(file_->descriptor(), text.data(), size, offset) : 0;
  text.resize(static_cast<std::size_t>(std::max<ssize_t>(got, 0)));
  return text;
}

void jit_map::read_more() {
  const int folder = folder_ ? folder_->descriptor() : AT_FDCWD;
  struct stat status{};
  if (fstatat(folder, path_.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
      S_ISREG(status.st_mode) && (!file_ || status.st_ino != as_read_.st_ino))
    file_.emplace(openat(folder, path_.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  // Anyone can write to /tmp, so the file must be the process's.
  if (!file_ || fstat(file_->descriptor(), &status) != 0 || status.st_uid != owner_) return;
  const struct stat before = std::exchange(as_read_, status);
  if (status.st_size == read_ && nanoseconds_of(status.st_mtim) == nanoseconds_of(before.st_mtim))
    return;
  // The JVM writes it afresh each time.
  if (status.st_size <= read_ || status.st_ino != before.st_ino ||
      text_at(read_ - std::ssize(last_line_), last_line_.size()) != last_line_)
    read_ = 0;
  constexpr std::size_t longest_line = 1U << 16U;
  for (;;) {
    const std::string text = text_at(read_, longest_line);
    std::string_view rest = std::string_view(text).substr(0, text.rfind('\n') + 1);
    if (rest.empty()) return;
    read_ += std::ssize(rest);
    for (; !rest.empty(); rest.remove_prefix(last_line_.size()))
      take_line(last_line_ = rest.substr(0, rest.find('\n') + 1));
  }
}

void jit_map::take_line(std::string_view line) {
  constexpr std::size_t most_names = 1'000'000;
  std::istringstream fields{std::string(line)};
  std::uint64_t start = 0;
  std::uint64_t size = 0;
  std::string name;
  if (!std::getline(fields >> std::hex >> start >> size >> std::ws, name) || start + size <= start)
    return;
  // New code replaces what was there.
  by_start_.erase(by_start_.lower_bound(start), by_start_.lower_bound(start + size));
  if (by_start_.size() < most_names) by_start_[start] = {size, std::move(name)};
}

std::string_view jit_map::name_at(std::uint64_t address) const {
  auto found = by_start_.upper_bound(address);
  if (found == by_start_.begin()) return {};
  --found;
  return address - found->first < found->second.size ? std::string_view(found->second.name)
                                                     : std::string_view();
}

} // namespace tscope::recorder

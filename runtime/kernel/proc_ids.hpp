// /proc counts in the pid namespace that mounted it. After `unshare --pid` without a new mount that
// is an outer one, where our own ids belong to other processes.
#pragma once

#include "kernel/words.hpp"
#include "support/fixed_text.hpp"
#include "support/line_reader.hpp"

namespace tscope::kernel {

/// What follows `key` and a tab on a line of the file, or nothing.
inline fixed_text<128> value_in_file(const char* path, std::string_view key,
                                     int folder = AT_FDCWD) {
  line_reader lines(path, folder);
  while (auto line = lines.next())
    if (take_word(*line, '\t') == key) return fixed_text<128>() << *line;
  return {};
}

/// How many namespaces lie between that of /proc and ours.
inline unsigned depth_below_proc() {
  return static_cast<unsigned>(
      std::ranges::count(value_in_file("/proc/self/status", "NSpid:").view(), '\t'));
}

/// It grows with each seccomp filter. It makes only system calls that the loader makes too.
inline std::uint64_t confinement_of_this_process() {
  std::uint64_t filters = 0;
  line_reader lines("/proc/self/status");
  while (auto line = lines.next())
    if (take_word(*line, '\t').starts_with("Seccomp")) filters += number_in(*line);
  return filters;
}

/// Such as "/proc/1234", for an id as this process knows it. If the kernel cannot translate the id,
/// the folder does not exist.
inline fixed_text<64> folder_of(pid_t process, unsigned depth = depth_below_proc()) {
  fixed_text<64> folder;
  if (process == getpid()) return folder << "/proc/self";
  if (depth == 0) return folder << "/proc/" << process;
  const auto handle = static_cast<int>(syscall(SYS_pidfd_open, process, 0));
  const std::uint64_t outer = number_in(
      value_in_file((fixed_text<64>() << "/proc/self/fdinfo/" << handle).c_str(), "Pid:").view());
  if (handle >= 0) syscall(SYS_close, handle);
  return folder << "/proc/" << outer;
}

} // namespace tscope::kernel

// Finds the file that a process has mapped, whatever has become of its name since.
#pragma once

#include "support/small_file.hpp"

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace tscope::recorder {

/// A line of /proc/PID/maps, or the kernel's record of the same.
struct mapped_range {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t offset = 0;
  std::string path;
  std::uint64_t inode = 0;
  /// When it was known to be there, by the wall clock.
  std::uint64_t seen_at = 0;
  bool is_code = true;
  bool is_deleted = false;
};

/// Takes off what the kernel adds to the path of a file that has lost its name.
void note_deletion(mapped_range& range);

std::vector<mapped_range> ranges_in(const std::string& maps);

/// A folder of /proc that tells of the process's memory. Its own does not, once its first thread
/// has ended. Empty if there is none.
std::string folder_with_memory_of(pid_t process);

/// That of a process or thread in its own pid namespace.
pid_t own_id_of(pid_t id);

/// The file itself if it can be reached, and otherwise a copy of what is loaded of it, which has
/// the unwind tables and the exported names. Null if neither can be had.
std::shared_ptr<input_file> open_mapped(const std::string& folder, const mapped_range& code);

} // namespace tscope::recorder

#include "support/log_path.hpp"

#include "support/environment.hpp"
#include "support/small_file.hpp"

#include <cerrno>

#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

namespace tscope {
namespace {

constexpr std::string_view extension = ".eventlog";

void expand_letter(path_text& path, char letter, pid_t process) {
  utsname system{};
  switch (letter) {
  case 'p': path << process; break;
  case 'h': path << (uname(&system) == 0 ? system.nodename : "localhost"); break;
  case 'r': path << (mpi_rank().empty() ? "0" : mpi_rank()); break;
  case '%': path << '%'; break;
  default: path << '%' << letter;
  }
}

} // namespace

std::string_view mpi_rank() {
  for (const char* name :
       {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMI_ID", "PMIX_RANK", "PALS_RANKID", "SLURM_PROCID"})
    if (const std::string_view rank = variable(name); !rank.empty()) return rank;
  return {};
}

path_text expand_log_path(std::string_view pattern, pid_t process) {
  path_text path;
  // Absolute, to open it again after the program has changed its directory.
  if (!pattern.starts_with('/')) {
    std::array<char, PATH_MAX> directory{};
    if (getcwd(directory.data(), directory.size()) != nullptr)
      path << directory.data() << (directory[1] != '\0' ? "/" : "");
  }
  if (pattern.empty()) return path << program_invocation_short_name << extension;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == '%' && at + 1 < pattern.size())
      expand_letter(path, pattern[++at], process);
    else
      path << pattern[at];
  }
  return path;
}

path_text alternative_log_path(const path_text& wanted, unsigned attempt) {
  const path_text base = is_device(wanted) ? expand_log_path({}) : wanted;
  std::string_view stem = base.view();
  const bool has_extension = stem.ends_with(extension);
  if (has_extension) stem.remove_suffix(extension.size());
  path_text path;
  path << stem << '.' << getpid();
  if (attempt > 1) path << '-' << attempt;
  return path << (has_extension ? extension : "");
}

bool is_device(const path_text& path) {
  const std::string_view name = path.view();
  struct stat status{};
  return (name.starts_with("/dev/") && !name.starts_with("/dev/shm/")) ||
         name.starts_with("/proc/") ||
         (stat(path.c_str(), &status) == 0 && (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode)));
}

bool holds_other_data(const char* path) {
  struct stat status{};
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0) return false;
  // The tracer cuts an earlier log down to its first byte before it writes.
  constexpr std::string_view opening = "hdrbhetb";
  std::array<char, opening.size()> buffer{};
  const std::string_view start = read_small_file(path, buffer);
  return start != opening && start != opening.substr(0, 1);
}

} // namespace tscope

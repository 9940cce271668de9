#include "log_path.hpp"

#include "encoder.hpp"
#include "environment.hpp"
#include "process_facts.hpp"

#include <cerrno>
#include <ratio>

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

namespace tscope::trace {
namespace {

constexpr std::string_view extension = ".eventlog";

std::string_view mpi_rank() {
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"})
    if (const std::string_view rank = variable(name); !rank.empty()) return rank;
  return "0";
}

void expand_letter(path_text& path, char letter) {
  utsname system{};
  switch (letter) {
  case 'p': path << getpid(); break;
  case 'h': path << (uname(&system) == 0 ? system.nodename : "localhost"); break;
  case 'r': path << mpi_rank(); break;
  case '%': path << '%'; break;
  default: path << '%' << letter;
  }
}

/// The pid in a log that this version wrote, or 0.
pid_t writer_of(int descriptor) {
  constexpr std::size_t pid_offset =
      eventlog::event_prefix_size + eventlog::type_of<"pid">.offset_of(1);
  std::array<char, eventlog::size_of<"pid">> first_event{};
  const std::size_t offset =
      eventlog::header_size(eventlog::own_declarations()) + eventlog::block_marker_size;
  if (pread(descriptor, first_event.data(), first_event.size(), static_cast<off_t>(offset)) !=
      std::ssize(first_event))
    return 0;
  if (eventlog::load<2>(first_event.data()) != eventlog::id_of("pid")) return 0;
  return static_cast<pid_t>(eventlog::load<4>(first_event.data() + pid_offset));
}

} // namespace

path_text expand_log_path(std::string_view pattern) {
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
      expand_letter(path, pattern[++at]);
    else
      path << pattern[at];
  }
  return path;
}

path_text alternative_log_path(const path_text& wanted, unsigned attempt) {
  const bool is_device =
      (wanted.view().starts_with("/dev/") && !wanted.view().starts_with("/dev/shm/")) ||
      wanted.view().starts_with("/proc/");
  const path_text base = is_device ? expand_log_path({}) : wanted;
  std::string_view stem = base.view();
  const bool has_extension = stem.ends_with(extension);
  if (has_extension) stem.remove_suffix(extension.size());
  path_text path;
  path << stem << '.' << getpid();
  if (attempt > 1) path << '-' << attempt;
  return path << (has_extension ? extension : "");
}

bool is_log_of_a_relative(const char* path) {
  const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return false;
  struct stat status{};
  const pid_t writer = fstat(descriptor, &status) == 0 ? writer_of(descriptor) : 0;
  close(descriptor);
  if (writer == 0) return false;
  const std::int64_t written_at = status.st_mtim.tv_sec * std::nano::den + status.st_mtim.tv_nsec;
  return was_alive_at(written_at) || is_self_or_ancestor_since(writer, written_at);
}

} // namespace tscope::trace

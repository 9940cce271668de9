#include "ts-record/tree_notes.hpp"

#include "common/command.hpp"

#include <fmt/format.h>

#include <csignal>
#include <cstring>
#include <random>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace tscope::tools {

tree::note_box* make_note_box() {
  const std::string name = fmt::format("tscope-{:x}", std::random_device()());
  const int made = memfd_create(name.c_str(), MFD_CLOEXEC | MFD_ALLOW_SEALING);
  // Not in the place of a standard stream that we were started without.
  const int file = fcntl(made, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(made);
  const auto before = std::signal(SIGXFSZ, SIG_IGN);
  // Sealed, since a process that cut it short would crash all the others.
  const bool is_made = file >= 0 && ftruncate(file, sizeof(tree::note_box)) == 0 &&
                       fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK) == 0;
  void* const pages =
      is_made ? mmap(nullptr, sizeof(tree::note_box), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
              : MAP_FAILED;
  const int error = errno;
  (void)std::signal(SIGXFSZ, before);
  if (pages == MAP_FAILED) {
    tell(fmt::format("cannot share memory with the tree ({}), so only the kernel is asked",
                     std::strerror(error)));
    unsetenv(tree::notes_variable);
    return nullptr;
  }
  setenv(tree::notes_variable,
         fmt::format("/proc/{}/fd/{} /memfd:{} (deleted)", getpid(), file, name).c_str(), 1);
  return static_cast<tree::note_box*>(pages);
}

} // namespace tscope::tools

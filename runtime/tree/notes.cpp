#include "tree/notes.hpp"

#include "support/fixed_text.hpp"

#include <cstdlib>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace tscope::tree {

// By bare system calls, since the program may stand in front of the C library's functions, and has
// yet to be initialised.
note_box* map_note_box() {
  const char* const variable = std::getenv(notes_variable);
  const std::string_view value = variable != nullptr ? variable : "";
  const std::size_t space = value.find(' ');
  if (space == std::string_view::npos) return nullptr;
  fixed_text<48> path;
  path << value.substr(0, space);
  // Once ts-record has gone, its pid may be another's.
  std::array<char, 96> target{};
  const long size = syscall(SYS_readlinkat, AT_FDCWD, path.c_str(), target.data(), target.size());
  if (size <= 0 ||
      std::string_view(target.data(), static_cast<std::size_t>(size)) != value.substr(space + 1))
    return nullptr;
  const long file = syscall(SYS_openat, AT_FDCWD, path.c_str(), O_RDWR | O_CLOEXEC);
  if (file < 0) return nullptr;
  const long pages =
      syscall(SYS_mmap, nullptr, sizeof(note_box), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0L);
  syscall(SYS_close, file);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return pages != -1 ? reinterpret_cast<note_box*>(pages) : nullptr;
}

} // namespace tscope::tree

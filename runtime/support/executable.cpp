#include "support/executable.hpp"

#include "support/tracer_note.hpp"

#include <charconv>
#include <cstdlib>
#include <cstring>

#include <dirent.h>
#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/// The linker defines it for each program and library.
extern "C" [[gnu::visibility("hidden")]] const ElfW(Ehdr) own_elf_header __asm__("__ehdr_start");

namespace tscope {
namespace {

template <class Record> Record record_at(int file, std::uint64_t offset) {
  Record record{};
  return pread(file, &record, sizeof record, static_cast<off_t>(offset)) > 0 ? record : Record{};
}

std::string_view privilege_of(const char* path, const struct stat& file) {
  if ((file.st_mode & S_ISUID) != 0 && file.st_uid != getuid())
    return "it is set-uid, so the loader will not preload the tracer";
  if ((file.st_mode & S_ISGID) != 0 && file.st_gid != getgid())
    return "it is set-gid, so the loader will not preload the tracer";
  if (getuid() != 0 && getxattr(path, "security.capability", nullptr, 0) > 0)
    return "it has file capabilities, so the loader will not preload the tracer";
  return {};
}

/// It has a loader, is one, or has the tracer linked in.
bool gets_tracer(int file, const ElfW(Ehdr) & header) {
  const std::string_view note(reinterpret_cast<const char*>(&tracer_note), sizeof tracer_note);
  for (std::uint64_t index = 0; index < header.e_phnum; ++index) {
    const auto segment = record_at<ElfW(Phdr)>(file, header.e_phoff + index * sizeof(ElfW(Phdr)));
    if (segment.p_type == PT_INTERP) return true;
    if (segment.p_type == PT_NOTE) {
      const auto notes = record_at<std::array<char, 512>>(file, segment.p_offset);
      if (std::string_view(notes.data(), notes.size()).find(note) != std::string_view::npos)
        return true;
    } else if (segment.p_type == PT_DYNAMIC) {
      const auto entries = record_at<std::array<ElfW(Dyn), 4>>(file, segment.p_offset);
      if (std::ranges::count(entries, DT_SONAME, &ElfW(Dyn)::d_tag) != 0) return true;
    }
  }
  return false;
}

void inspect_linking(int file, executable& facts) {
  const auto header = record_at<ElfW(Ehdr)>(file, 0);
  if (header.e_ident[EI_CLASS] != own_elf_header.e_ident[EI_CLASS] ||
      header.e_machine != own_elf_header.e_machine) {
    facts.obstacle = "it is built for another architecture than tscope is";
  } else if (!gets_tracer(file, header)) {
    facts.obstacle = "it is statically linked, so the tracer cannot be preloaded";
    facts.remedy = "give it to ts-record itself";
    facts.is_static = true;
  }
}

/// A descriptor that the process has for this file, or -1.
[[gnu::noinline]] int descriptor_of(const struct stat& wanted) {
  const int folder = open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return -1;
  int found = -1;
  alignas(dirent64) std::array<char, 512> entries{};
  for (ssize_t size = 0; (size = getdents64(folder, entries.data(), entries.size())) > 0;) {
    for (const char* at = entries.data(); at < entries.data() + size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(at);
      at += entry->d_reclen;
      const std::string_view name = entry->d_name;
      int descriptor = -1;
      std::from_chars(name.begin(), name.end(), descriptor);
      struct stat each{};
      if (fstat(descriptor, &each) == 0 && each.st_dev == wanted.st_dev &&
          each.st_ino == wanted.st_ino)
        found = descriptor;
    }
  }
  close(folder);
  return found;
}

std::string_view interpreter_in(std::string_view first_line) {
  constexpr std::string_view word_ends(" \t\n\0", 4);
  first_line.remove_prefix(std::min(first_line.find_first_not_of(" \t", 2), first_line.size()));
  return first_line.substr(0, first_line.find_first_of(word_ends));
}

} // namespace

bool find_in_path(std::string_view name, path_text& found) {
  const char* path = std::getenv("PATH");
  const std::string_view folders = path != nullptr ? path : "/bin:/usr/bin";
  for (std::size_t start = 0; start <= folders.size();) {
    const std::string_view folder = folders.substr(start, folders.find(':', start) - start);
    start += folder.size() + 1;
    found.clear();
    found << (folder.empty() ? "." : folder) << '/' << name;
    struct stat status{};
    if (stat(found.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
        access(found.c_str(), X_OK) == 0)
      return true;
  }
  return false;
}

executable inspect_executable(const char* path) {
  executable facts;
  struct stat status{};
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || access(path, X_OK) != 0) return facts;
  // Closing any descriptor of a file would end the process's POSIX locks on it.
  const int borrowed = descriptor_of(status);
  const int file = borrowed >= 0 ? borrowed : open(path, O_RDONLY | O_CLOEXEC);
  const auto bytes = record_at<std::array<char, 256>>(file, 0);
  const std::string_view start(bytes.data(), bytes.size());
  facts.is_script = file >= 0 && !start.starts_with(ELFMAG);
  if (start.starts_with("#!")) facts.interpreter << interpreter_in(start);
  if (!facts.is_script) facts.obstacle = privilege_of(path, status);
  if (!facts.obstacle.empty())
    facts.remedy = "trace a copy without that";
  else if (!facts.is_script && file >= 0)
    inspect_linking(file, facts);
  if (file != borrowed) close(file);
  return facts;
}

} // namespace tscope

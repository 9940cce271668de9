#include "ts-record/program.hpp"

#include "common/command.hpp"
#include "support/tracer_note.hpp"

#include <link.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <sstream>

/// The linker defines it for each program and library.
extern "C" [[gnu::visibility("hidden")]] const ElfW(Ehdr) own_elf_header __asm__("__ehdr_start");

namespace tscope::tools {
namespace {

std::string search_path(const std::string& name) {
  if (name.find('/') != std::string::npos) return name;
  const char* const folders = std::getenv("PATH");
  std::istringstream list(std::string(folders != nullptr ? folders : "/bin:/usr/bin") + ":");
  for (std::string folder; std::getline(list, folder, ':');) {
    std::string path = (folder.empty() ? "." : folder) + "/" + name;
    struct stat status{};
    if (stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
        access(path.c_str(), X_OK) == 0)
      return path;
  }
  throw program_error(program_error::not_found,
                      name + ": not found in PATH" +
                          (access(name.c_str(), F_OK) == 0 ? "; try ./" + name : ""));
}

[[noreturn]] void refuse(const std::string& path, const std::string& cause) {
  throw program_error(program_error::cannot_run, path + ": " + cause);
}

template <class Record> Record record_at(std::ifstream& file, std::uint64_t offset) {
  Record record{};
  file.clear();
  file.seekg(static_cast<std::streamoff>(offset))
      .read(reinterpret_cast<char*>(&record), sizeof record);
  return record;
}

/// The kernel hides such a program from perf events, and the loader preloads nothing into it.
void refuse_if_privileged(const std::string& path, const struct stat& file) {
  const auto refuse_for = [&](const std::string& privilege) {
    refuse(path, "it " + privilege +
                     ", so the loader will not preload the tracer; trace a copy without that");
  };
  if ((file.st_mode & S_ISUID) != 0 && file.st_uid != getuid()) refuse_for("is set-uid");
  if ((file.st_mode & S_ISGID) != 0 && file.st_gid != getgid()) refuse_for("is set-gid");
  if (getuid() != 0 && getxattr(path.c_str(), "security.capability", nullptr, 0) > 0)
    refuse_for("has file capabilities");
}

std::string obstacle_in(std::ifstream& file, const std::string& path) {
  const auto header = record_at<ElfW(Ehdr)>(file, 0);
  if (header.e_ident[EI_CLASS] != own_elf_header.e_ident[EI_CLASS] ||
      header.e_machine != own_elf_header.e_machine)
    refuse(path, "it is built for another architecture than tscope is");
  const std::string_view note(reinterpret_cast<const char*>(&tracer_note), sizeof tracer_note);
  for (std::uint64_t index = 0; index < header.e_phnum; ++index) {
    const auto segment = record_at<ElfW(Phdr)>(file, header.e_phoff + index * sizeof(ElfW(Phdr)));
    const auto bytes = record_at<std::array<char, 512>>(file, segment.p_offset);
    const std::string_view start(bytes.data(), bytes.size());
    if (segment.p_type == PT_INTERP)
      return start.substr(0, start.find('\0')).find("ld-musl") != std::string_view::npos
                 ? "is linked with musl"
                 : "";
    if (segment.p_type == PT_NOTE && start.find(note) != std::string_view::npos) return "";
    // The loader itself.
    const auto entries = record_at<std::array<ElfW(Dyn), 4>>(file, segment.p_offset);
    if (segment.p_type == PT_DYNAMIC &&
        std::ranges::count(entries, DT_SONAME, &ElfW(Dyn)::d_tag) != 0)
      return "";
  }
  return "is statically linked";
}

program check(const std::string& path, int scripts_left) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0)
    throw program_error(errno == ENOENT ? program_error::not_found : program_error::cannot_run,
                        path + ": " + std::strerror(errno));
  if (S_ISDIR(status.st_mode)) refuse(path, "it is a folder");
  if (!S_ISREG(status.st_mode) || access(path.c_str(), X_OK) != 0)
    refuse(path, "it is not executable");
  std::ifstream file(path, std::ios::binary);
  const auto bytes = record_at<std::array<char, 256>>(file, 0);
  const std::string start(bytes.begin(),
                          std::ranges::find_first_of(bytes, std::string_view("\n\0", 2)));
  if (std::string interpreter; start.starts_with("#!") && scripts_left != 0 &&
                               std::istringstream(start.substr(2)) >> interpreter)
    return {path, check(interpreter, scripts_left - 1).obstacle};
  if (file.is_open() && !start.starts_with(ELFMAG)) return {path, ""};
  refuse_if_privileged(path, status);
  if ((status.st_mode & S_ISUID) != 0) tell(path + " is set-uid, but to you, so it can be traced");
  return {path, file.is_open() ? obstacle_in(file, path) : ""};
}

} // namespace

program find_traceable(const std::string& name) {
  return check(search_path(name), 4);
}

} // namespace tscope::tools

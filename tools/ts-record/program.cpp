#include "program.hpp"

#include "command.hpp"
#include "tracer_note.hpp"

#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

#include <link.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

namespace tscope::tools {
namespace {

std::string search_path(const std::string& name) {
  if (name.find('/') != std::string::npos) return name;
  const char* path = std::getenv("PATH");
  std::istringstream folders((path != nullptr ? path : "/bin:/usr/bin") + std::string(":"));
  std::error_code error;
  for (std::string folder; std::getline(folders, folder, ':');)
    if (const std::string each = (folder.empty() ? "." : folder) + "/" + name;
        std::filesystem::is_regular_file(each, error) && access(each.c_str(), X_OK) == 0)
      return each;
  throw program_error(program_error::not_found,
                      name + ": not found in PATH" +
                          (std::filesystem::exists(name, error) ? "; try ./" + name : ""));
}

std::string bytes_at(std::ifstream& file, std::uint64_t offset, std::size_t size) {
  std::string bytes(size, '\0');
  file.clear();
  file.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), std::ssize(bytes));
  return bytes;
}

template <class Record> Record record_at(std::ifstream& file, std::uint64_t offset) {
  Record record{};
  std::memcpy(&record, bytes_at(file, offset, sizeof record).data(), sizeof record);
  return record;
}

[[noreturn]] void refuse(const std::string& path, const std::string& cause) {
  throw program_error(program_error::cannot_run, path + ": " + cause);
}

void check_privileges(const std::string& path, const struct stat& file) {
  const bool sets_user = (file.st_mode & S_ISUID) != 0;
  const bool sets_group = (file.st_mode & S_ISGID) != 0;
  const std::string consequence =
      ", so the loader will not preload the tracer; trace a copy without that";
  if (sets_user && file.st_uid != getuid()) refuse(path, "it is set-uid" + consequence);
  if (sets_group && file.st_gid != getgid()) refuse(path, "it is set-gid" + consequence);
  if (getuid() != 0 && getxattr(path.c_str(), "security.capability", nullptr, 0) > 0)
    refuse(path, "it has file capabilities" + consequence);
  if (sets_user) tell(path + " is set-uid, but to you, so it can be traced");
}

void check_linking(const std::string& path, std::ifstream& file) {
  const auto header = record_at<ElfW(Ehdr)>(file, 0);
  std::ifstream own_file("/proc/self/exe");
  const auto own = record_at<ElfW(Ehdr)>(own_file, 0);
  if (own_file &&
      (header.e_ident[EI_CLASS] != own.e_ident[EI_CLASS] || header.e_machine != own.e_machine))
    refuse(path, "it is built for another architecture than tscope is");
  const std::string_view note(reinterpret_cast<const char*>(&tracer_note), sizeof tracer_note);
  for (std::uint64_t index = 0; index < header.e_phnum; ++index) {
    const auto segment = record_at<ElfW(Phdr)>(file, header.e_phoff + index * sizeof(ElfW(Phdr)));
    if (segment.p_type == PT_INTERP) return;
    if (segment.p_type == PT_NOTE &&
        bytes_at(file, segment.p_offset, std::min<std::size_t>(segment.p_filesz, 4096))
                .find(note) != std::string::npos)
      return;
  }
  refuse(path, "it is statically linked, so the tracer cannot be preloaded; link it dynamically, "
               "or with tscope");
}

/// Whether it is a script.
bool check(const std::string& path, int scripts_left) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0)
    throw program_error(errno == ENOENT ? program_error::not_found : program_error::cannot_run,
                        path + ": " + std::strerror(errno));
  if (S_ISDIR(status.st_mode)) refuse(path, "it is a folder");
  if (!S_ISREG(status.st_mode) || access(path.c_str(), X_OK) != 0)
    refuse(path, "it is not executable");

  std::ifstream file(path);
  const std::string start = bytes_at(file, 0, 256);
  if (start.starts_with("#!")) {
    std::string interpreter;
    std::istringstream(start.substr(2, start.find_first_of({'\n', '\0'}) - 2)) >> interpreter;
    if (scripts_left != 0 && !interpreter.empty()) check(interpreter, scripts_left - 1);
    return true;
  }
  if (file.is_open() && !start.starts_with(ELFMAG)) return true;
  check_privileges(path, status);
  if (file.is_open()) check_linking(path, file);
  return false;
}

} // namespace

program find_traceable(const std::string& name) {
  const std::string path = search_path(name);
  return {path, check(path, 4)};
}

} // namespace tscope::tools

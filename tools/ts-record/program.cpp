#include "ts-record/program.hpp"

#include "common/command.hpp"
#include "support/executable.hpp"

#include <fmt/format.h>

#include <cstring>

#include <sys/stat.h>
#include <unistd.h>

namespace tscope::tools {
namespace {

std::string search_path(const std::string& name) {
  if (name.find('/') != std::string::npos) return name;
  if (path_text found; find_in_path(name, found)) return found.c_str();
  throw program_error(program_error::not_found,
                      name + ": not found in PATH" +
                          (access(name.c_str(), F_OK) == 0 ? "; try ./" + name : ""));
}

[[noreturn]] void refuse(const std::string& path, const std::string& cause) {
  throw program_error(program_error::cannot_run, path + ": " + cause);
}

program check(const std::string& path, int scripts_left) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0)
    throw program_error(errno == ENOENT ? program_error::not_found : program_error::cannot_run,
                        path + ": " + std::strerror(errno));
  if (S_ISDIR(status.st_mode)) refuse(path, "it is a folder");
  if (!S_ISREG(status.st_mode) || access(path.c_str(), X_OK) != 0)
    refuse(path, "it is not executable");

  const executable facts = inspect_executable(path.c_str());
  if (facts.is_static) return {path, false, true};
  if (!facts.obstacle.empty())
    refuse(path,
           fmt::format("{}{}{}", facts.obstacle, facts.remedy.empty() ? "" : "; ", facts.remedy));
  if (!facts.is_script && (status.st_mode & S_ISUID) != 0)
    tell(path + " is set-uid, but to you, so it can be traced");
  const bool has_interpreter = scripts_left != 0 && !facts.interpreter.view().empty();
  return {path, facts.is_script,
          has_interpreter && check(facts.interpreter.c_str(), scripts_left - 1).is_static};
}

} // namespace

program find_traceable(const std::string& name) {
  return check(search_path(name), 4);
}

} // namespace tscope::tools

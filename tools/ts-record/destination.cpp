#include "ts-record/destination.hpp"

#include "support/log_path.hpp"

#include <filesystem>

#include <unistd.h>

namespace tscope::tools {
namespace {

namespace fs = std::filesystem;

void check_destination(const fs::path& path, const std::string& shown, const std::string& program) {
  std::error_code unknown;
  const bool exists = access(path.c_str(), F_OK) == 0;
  if (fs::is_directory(path, unknown))
    throw std::runtime_error("cannot write " + shown + ": it is a folder");
  if (fs::equivalent(path, program, unknown))
    throw std::runtime_error("the log would overwrite the program " + shown);
  if (access((exists ? path : path.parent_path() / ".").c_str(), W_OK) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot write " + shown);
  if (holds_other_data(path.c_str()))
    throw std::runtime_error("the log would overwrite " + shown +
                             ", which is not an eventlog; remove it, or choose another with -o");
}

/// GHC's runtime would write that to our usual name.
bool asks_for_log_of_ghc(char** command) {
  const char* const variable = std::getenv("GHCRTS");
  std::string options = variable != nullptr ? std::string(" ") + variable : "";
  for (bool is_for_runtime = false; command != nullptr && *command != nullptr; ++command) {
    if (is_for_runtime) options.append(" ").append(*command);
    is_for_runtime = is_for_runtime || std::string_view(*command) == "+RTS";
  }
  return options.find(" -l") != std::string::npos;
}

} // namespace

std::string as_pattern(std::string text) {
  for (std::size_t at = 0; (at = text.find('%', at)) != std::string::npos; at += 2)
    text.insert(at, "%");
  return text;
}

std::string path_of_log(std::string pattern, const std::string& program_name, char** command,
                        pid_t process) {
  if (const char* chosen = std::getenv("TSCOPE_OUTPUT"); pattern.empty() && chosen != nullptr)
    pattern = chosen;
  if (pattern.empty())
    pattern = as_pattern(fs::path(program_name).filename()) +
              (asks_for_log_of_ghc(command) ? ".recorded.eventlog" : ".eventlog");

  std::error_code error;
  const std::string here = pattern.starts_with('/') ? "" : fs::current_path(error) / "";
  if (error) throw std::system_error(error, "cannot write " + pattern + " in the current folder");
  std::string path(expand_log_path(as_pattern(here) + pattern, process).view());
  check_destination(path, path.substr(here.size()), program_name);
  return path;
}

} // namespace tscope::tools

#include "ts-view/browser_opener.hpp"

#include "common/log_input.hpp"

#include <cstdio>
#include <filesystem>
#include <thread>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace tscope::tools {
namespace {

constexpr const char* no_browser = "xdg-open could not start a browser; open that address in one";

/// The browser has a process group of its own, so that our Ctrl-C does not end it.
void open_in_browser(std::string path) {
  std::string opener = "xdg-open";
  const std::array<char*, 3> arguments{opener.data(), path.data(), nullptr};
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&streams, stream, "/dev/null", O_RDWR, 0);
  posix_spawn_file_actions_addclosefrom_np(&streams, STDERR_FILENO + 1);
  posix_spawnattr_t group;
  posix_spawnattr_init(&group);
  posix_spawnattr_setflags(&group, POSIX_SPAWN_SETPGROUP);
  pid_t child = 0;
  int status = posix_spawnp(&child, arguments[0], &streams, &group, arguments.data(), environ);
  posix_spawnattr_destroy(&group);
  posix_spawn_file_actions_destroy(&streams);
  if (status == 0) waitpid(child, &status, 0);
  if (status != 0) tell(no_browser);
}

} // namespace

browser_opener::browser_opener(const std::string& address) {
  constexpr std::string_view ending = ".html";
  std::error_code ignored;
  path_ = std::filesystem::temp_directory_path(ignored) / "ts-view-XXXXXX" += ending;
  const int file = mkostemps(path_.data(), ending.size(), O_CLOEXEC);
  const bool is_written =
      dprintf(file, "<!doctype html><meta http-equiv=\"refresh\" content=\"0;url=%s\">\n",
              address.c_str()) > 0;
  close(file);
  is_written ? std::thread(open_in_browser, path_).detach() : tell(no_browser);
}

browser_opener::~browser_opener() {
  unlink(path_.c_str());
}

} // namespace tscope::tools

#include "ts-record/observing.hpp"

#include "kernel/proc_ids.hpp"
#include "support/environment.hpp"
#include "support/log_path.hpp"
#include "ts-record/destination.hpp"
#include "ts-record/preloading.hpp"

#include <fmt/format.h>

#include <array>
#include <csignal>
#include <fstream>
#include <map>

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace tscope::tools {

void require_own_proc() {
  if (kernel::depth_below_proc() != 0)
    throw std::runtime_error("recording from outside needs the /proc of this pid namespace; mount "
                             "it, as unshare --mount-proc does");
}

std::string name_of_observable(pid_t process) {
  require_own_proc();
  std::map<std::string, std::string> status;
  std::ifstream lines(fmt::format("/proc/{}/status", process));
  for (std::string key, value; std::getline(lines, key, '\t') && std::getline(lines, value);)
    status[key] = value;
  if (status.empty()) throw std::runtime_error(fmt::format("there is no process {}", process));
  if (std::stoi(status["Tgid:"]) != process)
    throw std::runtime_error(
        fmt::format("{} is a thread; its process is {}", process, status["Tgid:"]));
  if (const auto user = std::stoul(status["Uid:"]); user != geteuid() && geteuid() != 0)
    throw std::runtime_error(fmt::format(
        "process {} is another user's (uid {}); record it as that user or as root", process, user));
  if (status["State:"].starts_with('Z') && status["Threads:"] == "1")
    throw std::runtime_error(fmt::format("process {} has ended", process));
  return status["Name:"];
}

std::vector<std::string> command_to_observe(pid_t process, bool is_tree) {
  return {find_module("tscope-recorder"), is_tree ? "--observe-tree" : "--observe",
          std::to_string(process),
          as_pattern(expand_log_path(variable("TSCOPE_OUTPUT"), process).c_str())};
}

std::vector<char*> as_arguments(std::vector<std::string>& words) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& each : words) arguments.push_back(each.data());
  arguments.push_back(nullptr);
  return arguments;
}

void await_observer(char** arguments, bool is_tree) {
  std::vector<std::string> command = command_to_observe(getpid(), is_tree);
  for (; *arguments != nullptr; ++arguments) command.emplace_back(*arguments);
  std::array<int, 2> ready{};
  std::array<int, 2> started{};
  if (pipe2(ready.data(), O_CLOEXEC) != 0 || pipe2(started.data(), O_CLOEXEC) != 0) return;
  // Through a process in between, so that the program has no child that it did not make.
  const pid_t between = fork();
  if (between == 0) {
    if (setsid() < 0 || fork() != 0) _exit(0);
    dup2(started[0], STDIN_FILENO);
    dup2(ready[1], STDOUT_FILENO);
    // A pipe of the program's must end when that closes it.
    if (std::freopen("/dev/null", "w", stderr) == nullptr) _exit(1);
    closefrom(STDERR_FILENO + 1);
    unsetenv("LD_PRELOAD");
    execv(command[0].c_str(), as_arguments(command).data());
    _exit(1);
  }
  close(ready[1]);
  for (char unused = 0; read(ready[0], &unused, 1) > 0;) {
  }
  if (between <= 0) return;
  // Its signal would still be pending in the program.
  waitpid(between, nullptr, 0);
  sigset_t of_child;
  sigemptyset(&of_child);
  sigaddset(&of_child, SIGCHLD);
  const timespec at_once{};
  sigtimedwait(&of_child, nullptr, &at_once);
}

} // namespace tscope::tools

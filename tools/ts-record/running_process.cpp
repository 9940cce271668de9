#include "ts-record/running_process.hpp"

#include "kernel/proc_ids.hpp"

#include <fmt/format.h>

#include <fstream>
#include <map>

namespace tscope::tools {

std::string name_of_observable(pid_t process) {
  if (kernel::depth_below_proc() != 0)
    throw std::runtime_error(
        "--pid needs the /proc of this pid namespace; mount it, as unshare --mount-proc does");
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

} // namespace tscope::tools

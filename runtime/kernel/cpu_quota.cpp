#include "kernel/cpu_quota.hpp"

#include <algorithm>
#include <fstream>
#include <iterator>
#include <sstream>
#include <vector>

namespace tscope::kernel {
namespace {

using std::filesystem::path;

/// The process's place in the hierarchy that has the CPU controller.
struct group {
  path name;
  bool is_version_1 = false;
};

bool lists_cpu(const std::string& with_commas) {
  return ("," + with_commas + ",").find(",cpu,") != std::string::npos;
}

std::optional<group> own_group(const path& root) {
  std::optional<group> found;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string number, controllers, name; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, name);) {
    if (lists_cpu(controllers)) return group{name, true};
    if (controllers.empty()) found = group{name, false};
  }
  return found;
}

/// mountinfo writes a space as \040, and so on.
path unescaped(std::string text) {
  for (std::size_t at = 0; (at = text.find('\\', at)) != std::string::npos; ++at)
    text.replace(at, 4, 1,
                 static_cast<char>(std::strtol(text.substr(at + 1, 3).c_str(), nullptr, 8)));
  return text;
}

/// The group's folder and those above it, as far as they are mounted.
std::vector<path> folders_of(const group& own, const path& root) {
  std::ifstream mounts(root / "proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    std::istringstream words(line);
    const std::vector<std::string> fields(std::istream_iterator<std::string>{words}, {});
    const auto dash = std::ranges::find(fields, "-");
    if (dash - fields.begin() < 6 || fields.end() - dash < 4) continue;
    const bool is_its_kind =
        own.is_version_1 ? dash[1] == "cgroup" && lists_cpu(dash[3]) : dash[1] == "cgroup2";
    const path below_mount = own.name.lexically_relative(unescaped(fields[3]));
    if (!is_its_kind || below_mount.empty() || *below_mount.begin() == "..") continue;

    std::vector<path> folders{root / unescaped(fields[4]).relative_path()};
    for (const path& step : below_mount) folders.push_back(folders.back() / step);
    return folders;
  }
  return {};
}

/// No quota is written as "max" or -1.
std::optional<double> quota_in(const path& folder, bool is_version_1) {
  double quota = 0;
  double period = 0;
  if (is_version_1) {
    std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
    std::ifstream(folder / "cpu.cfs_period_us") >> period;
  } else {
    std::ifstream(folder / "cpu.max") >> quota >> period;
  }
  return quota > 0 && period > 0 ? std::optional(quota / period) : std::nullopt;
}

} // namespace

std::optional<double> cpu_quota(const path& root) {
  const std::optional<group> own = own_group(root);
  if (!own) return std::nullopt;
  std::optional<double> tightest;
  for (const path& folder : folders_of(*own, root))
    if (const auto quota = quota_in(folder, own->is_version_1))
      tightest = std::min(*quota, tightest.value_or(*quota));
  return tightest;
}

} // namespace tscope::kernel

#include "kernel/cpu_quota.hpp"

#include "kernel/proc_ids.hpp"
#include "support/line_reader.hpp"

namespace tscope::kernel {
namespace {

using path = cpu_quota::path;

/// The process's place in the hierarchy that has the CPU controller.
struct group {
  path name;
  bool is_version_1 = false;
};

bool lists_cpu(std::string_view with_commas) {
  while (!with_commas.empty())
    if (take_word(with_commas, ',') == "cpu") return true;
  return false;
}

std::optional<group> group_of(int process, std::string_view root) {
  std::optional<group> found;
  path list;
  list << root << folder_of(process != 0 ? process : getpid()).view();
  line_reader groups((list << "/cgroup").c_str());
  while (auto line = groups.next()) {
    take_word(*line, ':');
    const std::string_view controllers = take_word(*line, ':');
    if (lists_cpu(controllers)) return group{path() << *line, true};
    if (controllers.empty()) found = group{path() << *line, false};
  }
  return found;
}

/// mountinfo writes a space as \040, and so on.
path unescaped(std::string_view text) {
  path plain;
  while (plain << take_word(text, '\\'), text.size() >= 3) {
    unsigned char letter = 0;
    std::from_chars(text.data(), text.data() + 3, letter, 8);
    plain << static_cast<char>(letter);
    text.remove_prefix(3);
  }
  return plain;
}

/// A group's folder, of which the start is where its hierarchy is mounted.
struct group_folder {
  path whole;
  std::size_t mount_size = 0;
};

std::optional<group_folder> folder_of(const group& own, std::string_view root) {
  line_reader mounts((path() << root << "/proc/self/mountinfo").c_str());
  while (const auto line = mounts.next()) {
    const std::string_view from_dash = line->substr(std::min(line->find("- cgroup"), line->size()));
    const bool is_its_kind =
        own.is_version_1 ? word_at(from_dash, 1) == "cgroup" && lists_cpu(word_at(from_dash, 3))
                         : word_at(from_dash, 1) == "cgroup2";
    if (!is_its_kind) continue;
    const path top = unescaped(word_at(*line, 3));
    std::string_view below = own.name.view();
    if (!below.starts_with(top.view())) continue;
    if (top.view() != "/") below.remove_prefix(top.view().size());
    if ((!below.empty() && below.front() != '/') || below.starts_with("/..")) continue;

    group_folder folder;
    folder.mount_size = (folder.whole << root << unescaped(word_at(*line, 4)).view()).view().size();
    folder.whole << below;
    return folder;
  }
  return std::nullopt;
}

/// No quota is written as "max" or -1, and is given as 0.
double quota_in(std::string_view folder, bool is_version_1) {
  const auto number = [folder](std::string_view file, unsigned index) {
    std::array<char, 64> text{};
    return static_cast<double>(
        number_in(word_at(read_small_file((path() << folder << file).c_str(), text), index)));
  };
  const double quota = is_version_1 ? number("/cpu.cfs_quota_us", 0) : number("/cpu.max", 0);
  if (quota == 0) return 0;
  const double period = is_version_1 ? number("/cpu.cfs_period_us", 0) : number("/cpu.max", 1);
  return period != 0 ? quota / period : 0;
}

} // namespace

cpu_quota::cpu_quota(std::string_view folder, double cpus) : cpus_(cpus) {
  statistics_ << folder << "/cpu.stat";
}

std::optional<cpu_quota> cpu_quota::find(std::string_view root, int process) {
  const std::optional<group> own = group_of(process, root);
  const std::optional<group_folder> lowest = own ? folder_of(*own, root) : std::nullopt;
  if (!own || !lowest) return std::nullopt;
  std::optional<cpu_quota> tightest;
  for (std::string_view folder = lowest->whole.view();;
       folder = folder.substr(0, folder.rfind('/'))) {
    const double cpus = quota_in(folder, own->is_version_1);
    if (cpus != 0 && (!tightest || cpus < tightest->cpus_)) tightest = cpu_quota(folder, cpus);
    if (folder.size() <= lowest->mount_size) return tightest;
  }
}

std::uint64_t cpu_quota::throttled_ns() const {
  line_reader lines(statistics_.c_str());
  while (auto line = lines.next()) {
    const std::string_view key = take_word(*line);
    if (key == "throttled_usec") return 1000 * number_in(*line);
    if (key == "throttled_time") return number_in(*line);
  }
  return 0;
}

} // namespace tscope::kernel

// How much CPU time the process's control groups allow it.
#pragma once

#include <filesystem>
#include <optional>

namespace tscope::kernel {

/// In CPUs, by the tightest quota of its group and those above, in either version of cgroups.
/// Nothing if there is none. `root` stands for "/".
std::optional<double> cpu_quota(const std::filesystem::path& root = "/");

} // namespace tscope::kernel

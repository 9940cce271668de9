#include "kernel/cpu_quota.hpp"
#include "tests/support/process.hpp"

#include <doctest/doctest.h>

#include <map>

namespace cpu_quota_test {
namespace {

/// On a machine that has these files. It is 0 for no quota.
double quota_with(const std::map<std::string, std::string>& files) {
  const tscope::testing::scratch root;
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root.path() / name).parent_path());
    tscope::testing::write_file(root / name, text);
  }
  const auto quota = tscope::kernel::cpu_quota::find(root.path().string());
  return quota ? quota->cpus() : 0;
}

constexpr const char* version_2_mount =
    "25 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
    "35 25 0:30 / /sys/fs/cgroup rw,nosuid shared:9 - cgroup2 cgroup2 rw,nsdelegate\n";

TEST_SUITE_BEGIN("cpu-quota");

TEST_CASE("the tightest quota on the way up counts") {
  CHECK(quota_with({{"proc/self/cgroup", "0::/pods/one/app\n"},
                    {"proc/self/mountinfo", version_2_mount},
                    {"sys/fs/cgroup/pods/cpu.max", "800000 100000\n"},
                    {"sys/fs/cgroup/pods/one/cpu.max", "125000 50000\n"},
                    {"sys/fs/cgroup/pods/one/app/cpu.max", "max 100000\n"}}) == 2.5);
}

TEST_CASE("a container's own group is the top of what it sees") {
  CHECK(quota_with({{"proc/self/cgroup", "0::/\n"},
                    {"proc/self/mountinfo", version_2_mount},
                    {"sys/fs/cgroup/cpu.max", "50000 100000\n"}}) == 0.5);
}

TEST_CASE("version 1 counts where it has the controller, and its mount may start lower down") {
  CHECK(quota_with({{"proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/my jobs/a:b\n0::/\n"},
                    {"proc/self/mountinfo",
                     "40 35 0:35 / /cg/cpuset rw - cgroup cgroup rw,cpuset\n"
                     "41 35 0:36 /elsewhere /cg/else rw - cgroup cgroup rw,cpu,cpuacct\n"
                     "42 35 0:36 /my\\040jobs /cg/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"},
                    {"cg/cpu/cpu.cfs_quota_us", "-1\n"},
                    {"cg/cpu/cpu.cfs_period_us", "100000\n"},
                    {"cg/cpu/a:b/cpu.cfs_quota_us", "300000\n"},
                    {"cg/cpu/a:b/cpu.cfs_period_us", "100000\n"}}) == 3);
}

TEST_CASE("there is none without the files, or without a limit in them") {
  CHECK(quota_with({}) == 0);
  CHECK(quota_with({{"proc/self/cgroup", "0::/a\n"}, {"proc/self/mountinfo", "short line\n"}}) ==
        0);
  CHECK(quota_with({{"proc/self/cgroup", "0::/a\n"},
                    {"proc/self/mountinfo", version_2_mount},
                    {"sys/fs/cgroup/a/cpu.max", "max 100000\n"}}) == 0);
}

TEST_SUITE_END();

} // namespace
} // namespace cpu_quota_test

// How much CPU time the process's control groups allow it. Nothing here allocates.
#pragma once

#include "support/fixed_text.hpp"

#include <cstdint>
#include <optional>

namespace tscope::kernel {

/// The tightest quota of the process's group and those above, in either version of cgroups.
class cpu_quota {
public:
  using path = fixed_text<768>;

  /// Nothing if there is none. `root` goes in front of every path. Process 0 is the caller.
  static std::optional<cpu_quota> find(std::string_view root = "", int process = 0);

  [[nodiscard]] double cpus() const { return cpus_; }

  /// For how long the group has ever been held back, summed over the CPUs.
  [[nodiscard]] std::uint64_t throttled_ns() const;

private:
  cpu_quota(std::string_view folder, double cpus);

  path statistics_;
  double cpus_;
};

} // namespace tscope::kernel

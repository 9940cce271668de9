// Samples that the kernel takes, for threads that our signal cannot reach.
#pragma once

#include "kernel/perf_rings.hpp"
#include "recorder/address_space.hpp"
#include "sampler/sample_ring.hpp"

#include <memory>

namespace tscope::recorder {

class kernel_samples {
public:
  /// A sample, or a change of a process's code.
  struct record {
    enum class kind : std::uint8_t { sample, mapping, fork, exec, exit };

    kind is;
    std::uint64_t time; ///< by the log's clock
    pid_t process;
    pid_t thread;
    std::vector<char> bytes;

    [[nodiscard]] mapped_range mapping() const;
    [[nodiscard]] pid_t parent() const;
  };

  /// False with `errno` set.
  bool open(const kernel::followed& job, std::uint64_t interval_ns, bool wants_mappings);
  [[nodiscard]] bool is_open() const { return rings_.is_open(); }
  /// An ordinary user gets no samples of time in the kernel.
  [[nodiscard]] bool lacks_kernel_time() const { return lacks_kernel_time_; }

  /// Those that are new, in time order.
  std::vector<record> drain();
  /// Since it was last asked.
  std::uint64_t take_lost() { return rings_.lost() - std::exchange(lost_, rings_.lost()); }

  /// It lasts until the next call.
  sampler::sample& unpack(const record& taken);

private:
  kernel::perf_rings rings_;
  /// Older kernels follow child processes in any case.
  pid_t only_ = 0;
  bool lacks_kernel_time_ = false;
  std::uint64_t lost_ = 0;
  /// The rings are read one after another, so these may have others before them yet to come.
  std::vector<record> early_;
  std::unique_ptr<sampler::sample> unpacked_;
};

} // namespace tscope::recorder

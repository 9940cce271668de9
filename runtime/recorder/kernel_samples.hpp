// Samples that the kernel takes, for threads that our signal cannot reach.
#pragma once

#include "kernel/perf_rings.hpp"
#include "sampler/sample_ring.hpp"

#include <deque>
#include <memory>

namespace tscope::recorder {

class kernel_samples {
public:
  struct taken {
    pid_t thread;
    std::unique_ptr<sampler::sample> content;
  };

  /// False with `errno` set.
  bool open(pid_t process, std::uint32_t hertz);
  [[nodiscard]] bool is_open() const { return rings_.is_open(); }
  /// An ordinary user gets no samples of time in the kernel.
  [[nodiscard]] bool lacks_kernel_time() const { return lacks_kernel_time_; }

  /// Appends those that are new, with the log's times.
  void drain(std::deque<taken>& into);
  [[nodiscard]] std::uint64_t lost() const { return rings_.lost(); }

private:
  kernel::perf_rings rings_;
  pid_t process_ = 0;
  bool lacks_kernel_time_ = false;
};

} // namespace tscope::recorder

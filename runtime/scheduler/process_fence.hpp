// The heavy half of an asymmetric fence. The light half is a signal fence.
#pragma once

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace tscope::detail {

/// Whether `fence_all_threads` works from now on. The first call takes milliseconds if the process
/// has several threads.
inline bool enable_fencing_all_threads() {
  return syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
}

/// Each thread of the process passes a full fence during this call.
inline bool fence_all_threads() {
  return syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0;
}

} // namespace tscope::detail

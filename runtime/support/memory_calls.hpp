// The system calls for the tracer's own memory. A host may replace or patch the C library's
// functions for them. UCX does: its mremap drops the fifth argument, and its others take locks.
#pragma once

#include <cstddef>

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace tscope::direct {

// NOLINTBEGIN(performance-no-int-to-ptr)

#ifdef __SANITIZE_THREAD__
// It must hear of these, or it takes each further use of an address for a race.
using ::mmap;
using ::munmap;
#else
inline void* mmap(void* place, std::size_t size, int protection, int flags, int descriptor,
                  off_t offset) {
  return reinterpret_cast<void*>(
      syscall(SYS_mmap, place, size, long{protection}, long{flags}, long{descriptor}, offset));
}

inline long munmap(void* place, std::size_t size) {
  return syscall(SYS_munmap, place, size);
}
#endif

inline void* mremap(void* old_place, std::size_t old_size, std::size_t size, int flags,
                    void* place = nullptr) {
  return reinterpret_cast<void*>(
      syscall(SYS_mremap, old_place, old_size, size, long{flags}, place));
}

// NOLINTEND(performance-no-int-to-ptr)

inline long madvise(void* place, std::size_t size, int advice) {
  return syscall(SYS_madvise, place, size, long{advice});
}

} // namespace tscope::direct

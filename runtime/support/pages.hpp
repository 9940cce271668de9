// The tracer's memory. It is reserved generously and touched sparingly, so mlockall must leave it
// out: these pages are never locked, and carry a tag by which /proc/self/smaps tells them apart.
#pragma once

#include "support/memory_calls.hpp"

#include <cstddef>

#include <sys/mman.h>
#include <unistd.h>

namespace tscope {

inline std::size_t page_size() {
  return static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
}

inline std::size_t whole_pages(std::size_t size) {
  return (size + page_size() - 1) / page_size() * page_size();
}

/// The tag is `rr` and `dd` together among the VmFlags of anonymous memory: advice on reading ahead
/// in a file, and to leave it out of core dumps.
inline void tag_as_ours(void* pages, std::size_t size) {
  direct::madvise(pages, size, MADV_RANDOM);
  direct::madvise(pages, size, MADV_DONTDUMP);
}

/// Zeroed memory that costs nothing until it is touched, or null.
inline char* map_pages(std::size_t size) {
  // After mlockall(MCL_FUTURE) a new mapping is locked and filled, but one that grows stays as it
  // was. So this starts from one page.
  const std::size_t page = page_size();
  void* seed = direct::mmap(nullptr, page, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (seed == MAP_FAILED) return nullptr;
  const bool is_locked = direct::madvise(seed, page, MADV_DONTNEED) != 0;
  if (is_locked) munlock(seed, page);
  // A huge page would make the first touch cost megabytes.
  direct::madvise(seed, page, MADV_NOHUGEPAGE);
  tag_as_ours(seed, page);
  void* pages = direct::mremap(seed, page, size, MREMAP_MAYMOVE);
  if (pages != MAP_FAILED) return static_cast<char*>(pages);
  direct::munmap(seed, page);
  return nullptr;
}

} // namespace tscope

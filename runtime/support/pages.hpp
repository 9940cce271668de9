#pragma once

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

/// Zeroed memory that costs nothing until it is touched, or null.
inline char* map_pages(std::size_t size, int extra_flags = 0) {
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | extra_flags, -1, 0);
  if (pages == MAP_FAILED) return nullptr;
  // A huge page would make the first touch cost megabytes.
  madvise(pages, size, MADV_NOHUGEPAGE);
  return static_cast<char*>(pages);
}

} // namespace tscope

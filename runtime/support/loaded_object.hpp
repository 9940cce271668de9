#pragma once

#include <cstdint>

namespace tscope {

/// A program or library in this process.
struct loaded_object {
  const char* path = ""; ///< as the loader has it: empty for the program itself
  std::uintptr_t bias = 0;
  std::uintptr_t start = 0;
  std::uintptr_t end = 0;
  const char* frame_index = nullptr; ///< its .eh_frame_hdr

  [[nodiscard]] bool has(const void* address) const {
    return reinterpret_cast<std::uintptr_t>(address) - start < end - start;
  }
};

/// One with no addresses if there is none. From glibc 2.35 on it takes no lock, which a thread in
/// `dlopen` could hold while it waits for the caller.
loaded_object object_at(const void* address);

} // namespace tscope

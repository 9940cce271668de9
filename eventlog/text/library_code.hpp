// The standard libraries of C, C++ and Rust, and MPI. What happens in them is their caller's doing.
#pragma once

#include "text/name_parts.hpp"

namespace tscope::eventlog {

inline bool is_library_function(std::string_view name) {
  // A trait's method in Rust starts with its type: plainly, or as its symbol has it.
  for (const std::string_view opening : {"<", "_$LT$"})
    if (name.starts_with(opening)) name.remove_prefix(opening.size());
  return starts_with_any(name,
                         {"std::", "core::", "alloc::", "std..", "core..", "alloc..",
                          "__gnu_cxx::", "__gthread_", "__rust_", "__rdl_", "tbb::", "__pstl::"});
}

/// By its file's name.
inline bool is_library_module(std::string_view name) {
  return starts_with_any(name,
                         {"libc.so", "libm.so", "libpthread.so", "ld-linux", "libstdc++.so",
                          "libc++.so", "libgcc_s.so", "libstd-", "libmpi", "libtbb", "[vdso]"});
}

inline bool is_library_file(std::string_view path) {
  return starts_with_any(path, {"/usr/include/", "/rustc/", "/usr/src/rustc-"}) ||
         path.find("/include/c++/") != std::string_view::npos ||
         path.find("/oneapi/tbb/") != std::string_view::npos ||
         path.find("/lib/gcc/") != std::string_view::npos;
}

} // namespace tscope::eventlog

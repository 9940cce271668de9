// Whether the loader will preload the tracer into a program. Nothing here allocates, so it can be
// asked between a vfork and an exec.
#pragma once

#include "support/fixed_text.hpp"

namespace tscope {

/// The first executable file of that name in PATH, as execvp seeks it.
bool find_in_path(std::string_view name, path_text& found);

struct executable {
  /// What a script's first line names, or else nothing.
  fixed_text<256> interpreter;
  bool is_script = false;
  bool is_static = false;
  /// Why it cannot be traced, and what the user can do. Empty if it can be, or if that is unknown.
  std::string_view obstacle;
  std::string_view remedy;
};

/// Of this one file: a script has no obstacle, but its interpreter may.
executable inspect_executable(const char* path);

} // namespace tscope

#pragma once

#include <string>

namespace tscope::tools {

/// A library or helper of ours. It is found relative to this program, so that the build tree and
/// any prefix work, even one that has moved.
std::string find_module(const char* name);

/// Sets the variables that make a program and its descendants trace themselves, in our own
/// environment, for the program to inherit.
void arrange_preloading(const std::string& program);

/// In place of that, for --tree.
void preload_tree_hooks();

} // namespace tscope::tools

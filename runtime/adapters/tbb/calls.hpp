// Standing in front of libtbb's functions. We export none of them, since a process may have
// several copies of the library. Instead the loader is made to bind one copy's callers to us.
#pragma once

#include "adapters/common/dynamic_info.hpp"

namespace tscope::adapters::tbb {

/// For the first libtbb, before it has run a task. False for any other, and for one before oneTBB.
bool take_calls_of(const elf_object& library);

bool has_library();
/// Whether the code is in that library.
bool is_in_library(const void* code);

/// After a library may have been unloaded.
void forget_unloaded_library();

} // namespace tscope::adapters::tbb

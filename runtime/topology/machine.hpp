// What pinning needs to know of this machine. libtscope asks hwloc. The tracer that ts-record
// brings into a program may load nothing but the C library, and is told by ts-record instead.
#pragma once

#include "support/cpu_mask.hpp"

#include <optional>

namespace tscope {

/// The CPUs in the order that threads take them, with commas between. Only ts-record sets it.
inline constexpr const char* cpu_order_variable = "TSCOPE_CPU_ORDER";

/// Entry `index` of `topology::filling_order`, if there is one.
std::optional<unsigned> cpu_to_fill(unsigned index, const cpu_mask& allowed, unsigned first);

/// Whether the kernel agreed.
bool bind_this_thread(unsigned cpu);

} // namespace tscope

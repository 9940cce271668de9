#pragma once

#include "analysis/profile/profile.hpp"
#include "text/json_writer.hpp"

namespace tscope::tools {

/// The members of an object. Each node is its name's index, its samples, and then its children.
void write_flame_graph(eventlog::json_writer& json, const eventlog::profile& samples);

} // namespace tscope::tools

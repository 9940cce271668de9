#pragma once

#include "json_writer.hpp"
#include "profile.hpp"

namespace tscope::tools {

/// The members of an object. Each node is its name's index, its samples, and then its children.
void write_flame_graph(eventlog::json_writer& json, const eventlog::profile& samples);

} // namespace tscope::tools

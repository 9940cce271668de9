#pragma once

namespace tscope::tools {

/// Sets this process up so that what it starts runs as on a machine with that many CPUs.
void act_as_on(unsigned cpus);

} // namespace tscope::tools

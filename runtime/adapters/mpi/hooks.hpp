#pragma once

namespace tscope::adapters::mpi {

/// Says so if the process was a rank among others, and none of its calls came to us.
void check_at_exit();

} // namespace tscope::adapters::mpi

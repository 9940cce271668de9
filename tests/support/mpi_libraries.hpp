#pragma once

#include <array>
#include <string>

namespace tscope::testing {

struct mpi_library {
  /// As Debian's commands end.
  const char* suffix;
  /// For shared memory between the ranks, and loopback for the launcher.
  const char* options;

  /// MPI's hwloc would connect to every X server, and a rank dies if another test ends that one.
  [[nodiscard]] std::string launcher(int ranks) const {
    return std::string("HWLOC_COMPONENTS=-gl UCX_TLS=self,sm mpirun.") + suffix + " " + options +
           " -n " + std::to_string(ranks) + " ";
  }
};

inline constexpr std::array mpi_libraries{
    // Version 5 refuses to be told of loopback, and on one machine its launcher calls nobody.
    mpi_library{"openmpi",
                "--allow-run-as-root --oversubscribe --mca pml ob1 --mca btl self,vader "
                "$(mpirun.openmpi -V | sed -n \"s/.* 4[.].*/--mca oob_tcp_if_include lo/p\")"},
    mpi_library{"mpich", "-hosts 127.0.0.1 -iface lo"}};

} // namespace tscope::testing

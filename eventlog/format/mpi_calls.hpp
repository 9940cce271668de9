// The calls of MPI that wait for other ranks. A stop's detail says in which its thread is.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

/// Each as C spells it, and as Fortran's symbols do. Logs hold their places, so new ones go last.
// clang-format off
#define TSCOPE_MPI_CALLS(CALL)                                                                     \
  CALL(Init, init) CALL(Init_thread, init_thread) CALL(Finalize, finalize)                         \
  CALL(Barrier, barrier) CALL(Allreduce, allreduce) CALL(Reduce, reduce) CALL(Bcast, bcast)        \
  CALL(Gather, gather) CALL(Gatherv, gatherv) CALL(Scatter, scatter) CALL(Scatterv, scatterv)      \
  CALL(Allgather, allgather) CALL(Allgatherv, allgatherv) CALL(Alltoall, alltoall)                 \
  CALL(Alltoallv, alltoallv) CALL(Alltoallw, alltoallw) CALL(Reduce_scatter, reduce_scatter)       \
  CALL(Reduce_scatter_block, reduce_scatter_block) CALL(Scan, scan) CALL(Exscan, exscan)           \
  CALL(Neighbor_allgather, neighbor_allgather) CALL(Neighbor_allgatherv, neighbor_allgatherv)      \
  CALL(Neighbor_alltoall, neighbor_alltoall) CALL(Neighbor_alltoallv, neighbor_alltoallv)          \
  CALL(Neighbor_alltoallw, neighbor_alltoallw)                                                     \
  CALL(Send, send) CALL(Ssend, ssend) CALL(Rsend, rsend) CALL(Recv, recv) CALL(Mrecv, mrecv)       \
  CALL(Sendrecv, sendrecv) CALL(Sendrecv_replace, sendrecv_replace)                                \
  CALL(Probe, probe) CALL(Mprobe, mprobe)                                                          \
  CALL(Wait, wait) CALL(Waitall, waitall) CALL(Waitany, waitany) CALL(Waitsome, waitsome)          \
  CALL(Comm_dup, comm_dup) CALL(Comm_split, comm_split) CALL(Comm_split_type, comm_split_type)     \
  CALL(Comm_create, comm_create) CALL(Cart_create, cart_create)                                    \
  CALL(Win_create, win_create) CALL(Win_allocate, win_allocate) CALL(Win_free, win_free)           \
  CALL(Win_fence, win_fence) CALL(Win_start, win_start) CALL(Win_complete, win_complete)           \
  CALL(Win_wait, win_wait) CALL(Win_lock, win_lock) CALL(Win_unlock, win_unlock)                   \
  CALL(Win_unlock_all, win_unlock_all) CALL(Win_flush, win_flush)                                  \
  CALL(Win_flush_all, win_flush_all)                                                               \
  CALL(File_read_all, file_read_all) CALL(File_write_all, file_write_all)                          \
  CALL(File_read_at_all, file_read_at_all) CALL(File_write_at_all, file_write_at_all)
// clang-format on

namespace tscope::eventlog {

#define TSCOPE_AS_ENUMERATOR(name, symbol) symbol,
#define TSCOPE_AS_NAME(name, symbol) "MPI_" #name,

enum class mpi_call : std::uint8_t { TSCOPE_MPI_CALLS(TSCOPE_AS_ENUMERATOR) };
inline constexpr auto mpi_call_names =
    std::to_array<std::string_view>({TSCOPE_MPI_CALLS(TSCOPE_AS_NAME)});

#undef TSCOPE_AS_ENUMERATOR
#undef TSCOPE_AS_NAME

inline constexpr std::uint8_t first_mpi_detail = 64;

constexpr bool is_mpi_detail(std::uint8_t detail) {
  return detail >= first_mpi_detail && detail < first_mpi_detail + mpi_call_names.size();
}

constexpr bool starts_mpi(mpi_call call) {
  return call == mpi_call::init || call == mpi_call::init_thread;
}

} // namespace tscope::eventlog

// MPI's calls, as a stop's detail says in which its thread is, and what they do with messages.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <string_view>

namespace tscope::eventlog {

/// Logs hold their places, so new ones go last. A star stands for the rest of a family.
// clang-format off
inline constexpr auto mpi_call_names = std::to_array<std::string_view>({
    "MPI_Init", "MPI_Init_thread", "MPI_Finalize", "MPI_Barrier", "MPI_Allreduce", "MPI_Reduce",
    "MPI_Bcast", "MPI_Gather", "MPI_Gatherv", "MPI_Scatter", "MPI_Scatterv", "MPI_Allgather",
    "MPI_Allgatherv", "MPI_Alltoall", "MPI_Alltoallv", "MPI_Alltoallw", "MPI_Reduce_scatter",
    "MPI_Reduce_scatter_block", "MPI_Scan", "MPI_Exscan", "MPI_Neighbor_allgather",
    "MPI_Neighbor_allgatherv", "MPI_Neighbor_alltoall", "MPI_Neighbor_alltoallv",
    "MPI_Neighbor_alltoallw", "MPI_Send", "MPI_Ssend", "MPI_Rsend", "MPI_Recv", "MPI_Mrecv",
    "MPI_Sendrecv", "MPI_Sendrecv_replace", "MPI_Probe", "MPI_Mprobe", "MPI_Wait",
    "MPI_Waitall", "MPI_Waitany", "MPI_Waitsome", "MPI_Comm_dup", "MPI_Comm_split",
    "MPI_Comm_split_type", "MPI_Comm_create", "MPI_Cart_create", "MPI_Win_create",
    "MPI_Win_allocate", "MPI_Win_free", "MPI_Win_fence", "MPI_Win_start", "MPI_Win_complete",
    "MPI_Win_wait", "MPI_Win_lock", "MPI_Win_unlock", "MPI_Win_unlock_all", "MPI_Win_flush",
    "MPI_Win_flush_all", "MPI_File_read_all", "MPI_File_write_all", "MPI_File_read_at_all",
    "MPI_File_write_at_all", "MPI_Bsend", "MPI_Isend", "MPI_Ibsend", "MPI_Issend", "MPI_Irsend",
    "MPI_Irecv", "MPI_Imrecv", "MPI_Isendrecv", "MPI_Isendrecv_replace", "MPI_Start",
    "MPI_Startall", "MPI_Pready", "MPI_Pready_list", "MPI_Pready_range", "MPI_Cancel",
    "MPI_Request_free", "MPI_Ibarrier", "MPI_Iallreduce", "MPI_Ireduce", "MPI_Ibcast",
    "MPI_Igather", "MPI_Igatherv", "MPI_Iscatter", "MPI_Iscatterv", "MPI_Iallgather",
    "MPI_Iallgatherv", "MPI_Ialltoall", "MPI_Ialltoallv", "MPI_Ialltoallw",
    "MPI_Ireduce_scatter", "MPI_Ireduce_scatter_block", "MPI_Iscan", "MPI_Iexscan",
    "MPI_Ineighbor_allgather", "MPI_Ineighbor_allgatherv", "MPI_Ineighbor_alltoall",
    "MPI_Ineighbor_alltoallv", "MPI_Ineighbor_alltoallw", "MPI_Session_init",
    "MPI_Session_finalize", "MPI_Comm_dup_with_info", "MPI_Comm_idup",
    "MPI_Comm_idup_with_info", "MPI_Comm_create_group", "MPI_Comm_create_from_group",
    "MPI_Cart_sub", "MPI_Graph_create", "MPI_Dist_graph_create",
    "MPI_Dist_graph_create_adjacent", "MPI_Intercomm_create",
    "MPI_Intercomm_create_from_groups", "MPI_Intercomm_merge", "MPI_Comm_accept",
    "MPI_Comm_connect", "MPI_Comm_join", "MPI_Comm_spawn", "MPI_Comm_spawn_multiple",
    "MPI_Comm_free", "MPI_Comm_disconnect", "MPI_Comm_set_info", "MPI_Open_port",
    "MPI_Close_port", "MPI_Publish_name", "MPI_Unpublish_name", "MPI_Lookup_name",
    "MPI_Buffer_detach", "MPI_Buffer_flush", "MPI_Comm_detach_buffer", "MPI_Comm_flush_buffer",
    "MPI_Session_detach_buffer", "MPI_Session_flush_buffer", "MPI_Win_allocate_shared",
    "MPI_Win_create_dynamic", "MPI_Win_post", "MPI_Win_lock_all", "MPI_Win_flush_local",
    "MPI_Win_flush_local_all", "MPI_Win_sync", "MPI_Win_set_info", "MPI_Put", "MPI_Get",
    "MPI_Accumulate", "MPI_Get_accumulate", "MPI_Fetch_and_op", "MPI_Compare_and_swap",
    "MPI_Rput", "MPI_Rget", "MPI_Raccumulate", "MPI_Rget_accumulate", "MPI_File_open",
    "MPI_File_close", "MPI_File_sync", "MPI_File_set_view", "MPI_File_read", "MPI_File_write",
    "MPI_File_read_at", "MPI_File_write_at", "MPI_File_read_shared", "MPI_File_write_shared",
    "MPI_File_read_ordered", "MPI_File_write_ordered", "MPI_File_*", "MPI_*_init"});
// clang-format on

/// A place among those.
enum class mpi_call : std::uint8_t {};

inline constexpr std::uint8_t first_mpi_detail = 64;
static_assert(first_mpi_detail + mpi_call_names.size() <= 256);

/// For one that is in no family either, this does not compile.
consteval mpi_call mpi_call_named(std::string_view name) {
  const auto* const found = std::ranges::find(mpi_call_names, name);
  if (found != mpi_call_names.end()) return static_cast<mpi_call>(found - mpi_call_names.begin());
  if (name.starts_with("MPI_File_")) return mpi_call_named("MPI_File_*");
  if (!name.ends_with("_init")) std::abort();
  return mpi_call_named("MPI_*_init");
}

constexpr std::string_view name_of(mpi_call call) {
  return mpi_call_names[static_cast<std::size_t>(call)];
}

constexpr bool is_mpi_detail(std::uint8_t detail) {
  return detail >= first_mpi_detail && detail < first_mpi_detail + mpi_call_names.size();
}

constexpr bool starts_mpi(mpi_call call) {
  return call == mpi_call_named("MPI_Init") || call == mpi_call_named("MPI_Init_thread") ||
         call == mpi_call_named("MPI_Session_init");
}

constexpr bool ends_mpi(mpi_call call) {
  return call == mpi_call_named("MPI_Finalize") || call == mpi_call_named("MPI_Session_finalize");
}

constexpr bool is_of_file(mpi_call call) {
  return name_of(call).starts_with("MPI_File_");
}

/// Bits of an `mpi_post` or an `mpi_done`.
enum message_flag : std::uint8_t {
  with_data = 1, ///< it gives data, or needs all that has been given
  only_looks = 2 ///< it is not one of the message's users
};

} // namespace tscope::eventlog

// libtscope-mpi: stands in front of every call of MPI's that can wait, or that a message's id
// needs.
//
// Each passes on to the next definition, so another profiling tool keeps working. The bindings for
// Fortran and other languages call these or their PMPI forms, so C's are all that there are.
#include "mpi/calls.hpp"

#include <atomic>
#include <tuple>

namespace tscope::mpi {
namespace {

#define PARAMETERS                                                                                 \
  word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k, word l,  \
      word m
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m

using function = int(PARAMETERS);

struct wrapper {
  const char* name;
  const shape* of;
  eventlog::mpi_call shown_as;
  function* body;
  const void* (*resolve)();
  std::atomic<const void*> next{nullptr};

  const void* target() {
    const void* const known = next.load(std::memory_order_relaxed);
    return known != nullptr ? known : next = tscope_mpi_hooks_2.definition_after(&library, name);
  }

  /// `dlsym` could only give null with no error to go with it, on which its callers crash.
  const void* binding_for(const void* asker) {
    const bool is_missing =
        target() == nullptr && tscope_mpi_hooks_2.file_with(asker).starts_with("ld-");
    return is_missing ? nullptr : reinterpret_cast<const void*>(body);
  }
};

[[gnu::noinline]] int pass_on(wrapper& its, const void* caller, const arguments& given) {
  constexpr int some_error = 16;
  const void* const target = its.target();
  if (target == nullptr) return some_error;
  if (!tscope_mpi_hooks_2.is_traced_call())
    return std::apply(reinterpret_cast<function*>(const_cast<void*>(target)), given);
  call made{its.of, target, caller, given, {its.shown_as, its.of->is_test ? nullptr : caller}};
  return its.of->pass_on(made);
}

constexpr shape waits{operate};

constexpr shape timed(shape its, timing is) {
  its.is = is;
  its.request =
      static_cast<place>(its.handle + (is == timing::persistent && its.data != flow::none ? 2 : 1));
  return its;
}

constexpr shape sends{.pass_on = operate, .handle = 5, .to = 3};
constexpr shape receives{.pass_on = operate, .handle = 5, .from = 3, .status = 6};
constexpr shape exchanges{.pass_on = operate, .handle = 10, .to = 3, .from = 8, .status = 11};
constexpr shape replaces{.pass_on = operate, .handle = 7, .to = 3, .from = 5, .status = 8};

constexpr shape collective(flow data, place handle, place count = none) {
  return {.pass_on = operate, .handle = handle, .data = data, .count = count};
}

constexpr shape copies(place handle, place copy, place request = none) {
  return {.pass_on = operate,
          .handle = handle,
          .is = request != none ? timing::nonblocking : timing::blocking,
          .data = flow::loose,
          .request = request,
          .copy = copy};
}

/// With no `handle`, it is no collective of a communicator that there is.
constexpr shape makes(place handle, place communicator) {
  return {.pass_on = operate,
          .handle = handle,
          .data = handle != none ? flow::loose : flow::none,
          .communicator = communicator};
}

constexpr shape frees(flow data) {
  return {.pass_on = operate, .handle = 0, .is_by_address = true, .data = data};
}

constexpr shape of_all = collective(flow::loose, 0);
constexpr shape asks{.pass_on = ask_of_requests, .is_test = true};

} // namespace
} // namespace tscope::mpi

using namespace tscope::mpi;

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-reserved-identifier)

/// The linker defines these two for a section of this name.
extern "C" [[gnu::visibility("hidden")]] wrapper* const first_wrapper[] __asm__("__start_wrappers");
extern "C"
    [[gnu::visibility("hidden")]] wrapper* const end_of_wrappers[] __asm__("__stop_wrappers");

#define WRAP_SYMBOL(symbol, name)                                                                  \
  extern "C" [[gnu::visibility("default")]] int symbol(PARAMETERS);                                \
  static const void* resolve_##symbol();                                                           \
  static constinit wrapper of_##symbol{#symbol, &shape_of_##name, code_of_##name, symbol,          \
                                       resolve_##symbol};                                          \
  [[gnu::section("wrappers"), gnu::used]] static wrapper* const listed_##symbol = &of_##symbol;    \
  static const void* resolve_##symbol() {                                                          \
    return of_##symbol.binding_for(__builtin_return_address(0));                                   \
  }                                                                                                \
  int symbol(PARAMETERS) {                                                                         \
    return pass_on(of_##symbol, __builtin_return_address(0), {ARGUMENTS});                         \
  }

#define WRAP(name, ...)                                                                            \
  static constexpr shape shape_of_##name = __VA_ARGS__;                                            \
  static constexpr auto code_of_##name =                                                           \
      tscope::eventlog::mpi_call_named(shape_of_##name.is_test ? "MPI_Wait" : "MPI_" #name);       \
  WRAP_SYMBOL(MPI_##name, name) WRAP_SYMBOL(PMPI_##name, name)

/// With its form for large counts.
#define WRAP_BOTH(name, ...)                                                                       \
  WRAP(name, __VA_ARGS__) WRAP_SYMBOL(MPI_##name##_c, name) WRAP_SYMBOL(PMPI_##name##_c, name)

#define WRAP_TIMINGS(wrap, name, nonblocking_name, ...)                                            \
  wrap(name, __VA_ARGS__) wrap(nonblocking_name, timed(__VA_ARGS__, timing::nonblocking))          \
      wrap(name##_init, timed(__VA_ARGS__, timing::persistent))
#define WRAP_ALL(...) WRAP_TIMINGS(WRAP_BOTH, __VA_ARGS__)

// NOLINTEND(bugprone-macro-parentheses, bugprone-reserved-identifier)

// clang-format off
WRAP(Init, {start_mpi})
WRAP(Init_thread, {start_mpi})
WRAP(Session_init, {.pass_on = start_mpi, .copy = 2})
WRAP(Finalize, collective(flow::loose, none))
WRAP(Session_finalize, frees(flow::none))

WRAP_ALL(Send, Isend, sends)
WRAP_ALL(Ssend, Issend, sends)
WRAP_ALL(Rsend, Irsend, sends)
WRAP_ALL(Bsend, Ibsend, sends)
WRAP_ALL(Recv, Irecv, receives)
WRAP_BOTH(Sendrecv, exchanges)
WRAP_BOTH(Isendrecv, timed(exchanges, timing::nonblocking))
WRAP_BOTH(Sendrecv_replace, replaces)
WRAP_BOTH(Isendrecv_replace, timed(replaces, timing::nonblocking))
WRAP(Psend_init, {.pass_on = operate, .handle = 6, .is = timing::persistent, .to = 4, .request = 8})
WRAP(Precv_init, {.pass_on = operate, .handle = 6, .is = timing::persistent, .from = 4, .request = 8})
WRAP(Pready, {.pass_on = mark_ready, .request = 1})
WRAP(Pready_list, {.pass_on = mark_ready, .request = 2})
WRAP(Pready_range, {.pass_on = mark_ready, .request = 2})

WRAP(Probe, {.pass_on = probe, .handle = 2, .from = 0, .status = 3})
WRAP(Mprobe, {.pass_on = probe, .handle = 2, .from = 0, .status = 4, .message = 3})
WRAP(Iprobe, {.pass_on = probe, .handle = 2, .from = 0, .status = 4, .flag = 3, .is_test = true})
WRAP(Improbe, {.pass_on = probe, .handle = 2, .from = 0, .status = 5, .message = 4, .flag = 3, .is_test = true})
WRAP_BOTH(Mrecv, {.pass_on = receive_probed, .message = 3})
WRAP_BOTH(Imrecv, {.pass_on = receive_probed, .request = 4, .message = 3})

WRAP(Start, {.pass_on = start_requests, .request = 0})
WRAP(Startall, {.pass_on = start_requests, .count = 0, .request = 1})
WRAP(Cancel, {.pass_on = cancel_request, .request = 0})
WRAP(Request_free, {.pass_on = free_request, .request = 0})
WRAP(Wait, {.pass_on = complete_requests, .request = 0, .status = 1}) // NOLINT(bugprone-branch-clone)
WRAP(Waitall, {.pass_on = complete_requests, .count = 0, .request = 1, .status = 2})
WRAP(Waitany, {.pass_on = complete_requests, .count = 0, .request = 1, .status = 3, .index = 2})
WRAP(Waitsome, {.pass_on = complete_requests, .count = 0, .request = 1, .status = 4, .index = 2, .indices = 3})
WRAP(Test, {.pass_on = complete_requests, .request = 0, .status = 2, .flag = 1, .is_test = true})
WRAP(Testall, {.pass_on = complete_requests, .count = 0, .request = 1, .status = 3, .flag = 2, .is_test = true})
WRAP(Testany, {.pass_on = complete_requests, .count = 0, .request = 1, .status = 4, .flag = 3, .index = 2, .is_test = true})
WRAP(Testsome, {.pass_on = complete_requests, .count = 0, .request = 1, .status = 4, .index = 2, .indices = 3, .is_test = true})
WRAP(Request_get_status, asks) WRAP(Request_get_status_all, asks) WRAP(Request_get_status_any, asks)
WRAP(Request_get_status_some, asks) WRAP(Parrived, asks) WRAP(Win_test, asks)

WRAP_TIMINGS(WRAP, Barrier, Ibarrier, collective(flow::all, 0))
WRAP_ALL(Allreduce, Iallreduce, collective(flow::all, 5, 2))
WRAP_ALL(Allgather, Iallgather, collective(flow::all, 6, 4))
WRAP_ALL(Alltoall, Ialltoall, collective(flow::all, 6, 4))
WRAP_ALL(Reduce_scatter_block, Ireduce_scatter_block, collective(flow::all, 5, 2))
WRAP_ALL(Bcast, Ibcast, collective(flow::from_root, 4, 1))
WRAP_ALL(Scatter, Iscatter, collective(flow::from_root, 7))
WRAP_ALL(Reduce, Ireduce, collective(flow::to_root, 6, 2))
WRAP_ALL(Gather, Igather, collective(flow::to_root, 7))
WRAP_ALL(Gatherv, Igatherv, collective(flow::loose, 8))
WRAP_ALL(Scatterv, Iscatterv, collective(flow::loose, 8))
WRAP_ALL(Allgatherv, Iallgatherv, collective(flow::loose, 7))
WRAP_ALL(Alltoallv, Ialltoallv, collective(flow::loose, 8))
WRAP_ALL(Alltoallw, Ialltoallw, collective(flow::loose, 8))
WRAP_ALL(Reduce_scatter, Ireduce_scatter, collective(flow::loose, 5))
WRAP_ALL(Scan, Iscan, collective(flow::loose, 5))
WRAP_ALL(Exscan, Iexscan, collective(flow::loose, 5))
WRAP_ALL(Neighbor_allgather, Ineighbor_allgather, collective(flow::loose, 6))
WRAP_ALL(Neighbor_allgatherv, Ineighbor_allgatherv, collective(flow::loose, 7))
WRAP_ALL(Neighbor_alltoall, Ineighbor_alltoall, collective(flow::loose, 6))
WRAP_ALL(Neighbor_alltoallv, Ineighbor_alltoallv, collective(flow::loose, 8))
WRAP_ALL(Neighbor_alltoallw, Ineighbor_alltoallw, collective(flow::loose, 8))

WRAP(Comm_dup, copies(0, 1)) WRAP(Comm_dup_with_info, copies(0, 2))
WRAP(Comm_idup, copies(0, 1, 2)) WRAP(Comm_idup_with_info, copies(0, 2, 3))
WRAP(Comm_create, makes(0, 2)) WRAP(Comm_create_group, makes(none, 3)) WRAP(Comm_create_from_group, makes(none, 4))
WRAP(Comm_split, makes(0, 3)) WRAP(Comm_split_type, makes(0, 4))
WRAP(Cart_create, makes(0, 5)) WRAP(Cart_sub, makes(0, 2)) WRAP(Graph_create, makes(0, 5))
WRAP(Dist_graph_create, makes(0, 8)) WRAP(Dist_graph_create_adjacent, makes(0, 9))
WRAP(Intercomm_create, makes(0, 5)) WRAP(Intercomm_create_from_groups, makes(none, 7)) WRAP(Intercomm_merge, makes(0, 2))
WRAP(Comm_accept, makes(3, 4)) WRAP(Comm_connect, makes(3, 4)) WRAP(Comm_join, makes(none, 1))
WRAP(Comm_spawn, makes(5, 6)) WRAP(Comm_spawn_multiple, makes(6, 7))
WRAP(Comm_free, frees(flow::none)) WRAP(Comm_disconnect, frees(flow::loose)) WRAP(Comm_set_info, waits)
WRAP(Open_port, waits) WRAP(Close_port, waits) WRAP(Publish_name, waits) WRAP(Unpublish_name, waits) WRAP(Lookup_name, waits)
WRAP_BOTH(Buffer_detach, waits) WRAP_BOTH(Comm_detach_buffer, waits) WRAP_BOTH(Session_detach_buffer, waits)
WRAP(Buffer_flush, waits) WRAP(Comm_flush_buffer, waits) WRAP(Session_flush_buffer, waits)

WRAP_BOTH(Win_create, copies(4, 5)) WRAP_BOTH(Win_allocate, copies(3, 5)) WRAP_BOTH(Win_allocate_shared, copies(3, 5))
WRAP(Win_create_dynamic, copies(1, 2)) WRAP(Win_free, frees(flow::loose)) WRAP(Win_fence, collective(flow::loose, 1))
WRAP(Win_post, waits) WRAP(Win_start, waits) WRAP(Win_complete, waits) WRAP(Win_wait, waits)
WRAP(Win_lock, waits) WRAP(Win_unlock, waits) WRAP(Win_lock_all, waits) WRAP(Win_unlock_all, waits)
WRAP(Win_flush, waits) WRAP(Win_flush_all, waits) WRAP(Win_flush_local, waits) WRAP(Win_flush_local_all, waits)
WRAP(Win_sync, waits) WRAP(Win_set_info, waits)
WRAP_BOTH(Put, waits) WRAP_BOTH(Get, waits) WRAP_BOTH(Accumulate, waits) WRAP_BOTH(Get_accumulate, waits)
WRAP_BOTH(Rput, waits) WRAP_BOTH(Rget, waits) WRAP_BOTH(Raccumulate, waits) WRAP_BOTH(Rget_accumulate, waits)
WRAP(Fetch_and_op, waits) WRAP(Compare_and_swap, waits)

WRAP(File_open, copies(0, 4)) WRAP(File_close, frees(flow::loose)) WRAP(File_delete, waits)
WRAP(File_sync, of_all) WRAP(File_set_view, of_all) WRAP(File_set_size, of_all) WRAP(File_preallocate, of_all)
WRAP(File_set_info, of_all) WRAP(File_set_atomicity, of_all) WRAP(File_seek_shared, of_all)
WRAP(File_seek, waits) WRAP(File_get_size, waits) WRAP(File_get_position_shared, waits)
#define WRAP_FILE_ACCESS(way)                                                                      \
  WRAP_BOTH(File_##way, waits) WRAP_BOTH(File_##way##_at, waits) WRAP_BOTH(File_##way##_shared, waits) \
  WRAP_BOTH(File_i##way, waits) WRAP_BOTH(File_i##way##_at, waits) WRAP_BOTH(File_i##way##_shared, waits) \
  WRAP_BOTH(File_i##way##_all, waits) WRAP_BOTH(File_i##way##_at_all, waits)                       \
  WRAP_BOTH(File_##way##_all, of_all) WRAP_BOTH(File_##way##_at_all, of_all) WRAP_BOTH(File_##way##_ordered, of_all) \
  WRAP_BOTH(File_##way##_all_begin, of_all) WRAP_BOTH(File_##way##_at_all_begin, of_all)           \
  WRAP_BOTH(File_##way##_ordered_begin, of_all) WRAP(File_##way##_all_end, of_all)                 \
  WRAP(File_##way##_at_all_end, of_all) WRAP(File_##way##_ordered_end, of_all)
WRAP_FILE_ACCESS(read)
WRAP_FILE_ACCESS(write)
    // clang-format on

    /// A program may ask whether its MPI has a function, as mpi4py does by weak references. So from
    /// now on each of ours exists only if a library has it too. The loader would warn of that any
    /// earlier.
    [[gnu::constructor]] static void exist_only_where_wrapping() {
  tscope_mpi_hooks_2.make_indirect(&library, [](const void* function) -> const void* {
    const auto* const found =
        std::find_if(&first_wrapper[0], &end_of_wrappers[0], [function](const wrapper* each) {
          return reinterpret_cast<const void*>(each->body) == function;
        });
    return found != &end_of_wrappers[0] ? reinterpret_cast<const void*>((*found)->resolve)
                                        : nullptr;
  });
}

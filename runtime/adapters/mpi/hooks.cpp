// A rank waits for as long as it is in one of MPI's blocking calls, although it mostly spins there.
#include "adapters/mpi/hooks.hpp"

#include "adapters/common/call_sites.hpp"
#include "adapters/common/log_gap.hpp"
#include "adapters/pthread/spins.hpp"
#include "adapters/pthread/waits.hpp"
#include "mpi/hooks.hpp"
#include "support/log_path.hpp"

#include <charconv>

namespace tscope::adapters::mpi {
namespace {

using eventlog::mpi_call;

constinit log_gap
    unseen_gap("MPI's waits, which count as work. Put ts-record between the launcher and the "
               "program, and link MPI as a shared library");
constinit std::atomic<bool> has_seen_a_call{false};
/// MPI has the threads of a rank take turns with the collectives of one communicator.
constinit std::atomic<std::uint64_t> meetings{0};

const void* first_definition(const char* name) {
  const void* found = nullptr;
  find_object([&](const elf_object& each) { return (found = each.find(name)) != nullptr; });
  return found;
}

const void* definition_after(const void* library, const char* name) {
  bool has_passed_it = false;
  const void* found = nullptr;
  find_object([&](const elf_object& each) {
    if (std::exchange(has_passed_it, has_passed_it || each.has(library))) found = each.find(name);
    return found != nullptr;
  });
  return found;
}

/// Fortran's functions may call C's, so only the outermost counts.
bool begin_call(mpi_call call, const void* caller, bool meets_all) {
  if (eventlog::starts_mpi(call)) has_seen_a_call.store(true, std::memory_order_relaxed);
  return begin_wait([&] {
    const std::uint64_t meeting =
        meets_all ? meetings.fetch_add(1, std::memory_order_relaxed) + 1 : 0;
    return for_adapters::block_in_mpi(static_cast<std::uint8_t>(call), site_of_call(caller),
                                      meeting);
  });
}

void end_call(mpi_call call) {
  end_open_wait(wait_result::woken);
  if (!eventlog::starts_mpi(call) || !is_traced_thread()) return;
  const std::string_view given = mpi_rank();
  std::uint32_t rank = 0;
  std::from_chars(given.begin(), given.end(), rank);
  for_adapters::note_rank(rank);
}

} // namespace

void check_at_exit() {
  if (mpi_rank().empty() || has_seen_a_call) return;
  const auto has_finalized =
      reinterpret_cast<int (*)(int*)>(const_cast<void*>(first_definition("PMPI_Finalized")));
  int is_so = 0;
  if (has_finalized != nullptr && has_finalized(&is_so) == 0 && is_so != 0) unseen_gap.report();
}

} // namespace tscope::adapters::mpi

constinit const tscope::mpi_hooks tscope_mpi_hooks_1{
    tscope::adapters::mpi::first_definition, tscope::adapters::mpi::definition_after,
    tscope::adapters::mpi::begin_call, tscope::adapters::mpi::end_call,
    [](const void* caller) { tscope::adapters::note_call_in_vain(caller); }};

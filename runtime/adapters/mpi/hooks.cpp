// A rank waits for as long as it is in one of MPI's calls, although it mostly spins there.
#include "adapters/mpi/hooks.hpp"

#include "adapters/common/call_sites.hpp"
#include "adapters/common/log_gap.hpp"
#include "adapters/pthread/spins.hpp"
#include "adapters/pthread/waits.hpp"
#include "mpi/hooks.hpp"
#include "support/loaded_object.hpp"
#include "support/log_path.hpp"
#include "text/file_name.hpp"

namespace tscope::adapters::mpi {
namespace {

using eventlog::mpi_call;

constinit log_gap
    unseen_gap("MPI's waits, which count as work. Put ts-record between the launcher and the "
               "program, and link MPI as a shared library");
constinit std::atomic<bool> has_seen_a_call{false};
/// Those from a binding for another language, or from MPI itself.
constinit address_cache calls_of_bindings;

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

std::string_view file_with(const void* address) {
  return file_name_of(object_at(address).path);
}

void make_indirect(const void* library, const void* (*resolver_of)(const void*)) {
  if (const auto its = object_with(library)) its->make_indirect(resolver_of);
}

bool is_in_binding(const void* caller) {
  if (const auto known = calls_of_bindings.find(caller)) return *known != 0;
  const bool is_so = file_with(caller).starts_with("libmpi");
  calls_of_bindings.remember(caller, is_so ? 1 : 0);
  return is_so;
}

/// Fortran's functions all call C's.
[[gnu::noinline]] tscope_site site_beyond_bindings(const void* caller) {
  constexpr std::array<std::size_t, 2> depths{2, 6};
  if (!is_in_binding(caller)) return site_of_call(caller);
  for (const std::size_t depth : depths) {
    const call_chain chain = chain_from(caller, depth);
    if (const auto own = std::ranges::find_if_not(chain.all(), is_in_binding);
        own != chain.all().end())
      return site_of_call(*own);
  }
  return 0;
}

bool is_traced_call() {
  return has_context() && !current_wait.is_open;
}

void begin_call(mpi_call call, const void* caller, mpi_hooks::notes posts) {
  begin_wait([&] {
    const std::optional<std::uint32_t> known = known_calls.find(caller);
    return for_adapters::block_in_mpi(static_cast<std::uint8_t>(call),
                                      known ? *known : site_beyond_bindings(caller), posts);
  });
}

void end_call(mpi_hooks::notes ends) {
  if (!current_wait.is_open) return;
  const deferred_cancellation not_now;
  if (has_context()) for_adapters::unblock_from_mpi(&current_wait.blocked, ends);
  current_wait.is_open = false;
}

void note_messages(mpi_hooks::notes more) {
  if (is_traced_thread()) for_adapters::note_messages(more);
}

void note_rank(std::uint32_t rank) {
  has_seen_a_call = true;
  if (is_traced_thread()) for_adapters::note_rank(rank);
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

constinit const tscope::mpi_hooks tscope_mpi_hooks_2 = [] {
  using namespace tscope::adapters::mpi;
  return tscope::mpi_hooks{
      first_definition, definition_after,
      file_with,        make_indirect,
      is_traced_call,   begin_call,
      end_call,         note_messages,
      note_rank,        [](const void* caller) { tscope::adapters::note_call_in_vain(caller); }};
}();

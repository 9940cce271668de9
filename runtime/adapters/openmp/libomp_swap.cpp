#include "adapters/openmp/libomp_swap.hpp"

#include "adapters/common/dynamic_info.hpp"
#include "support/cpu_mask.hpp"
#include "support/environment.hpp"
#include "support/supervisor.hpp"
#include "support/warn.hpp"

#include <cerrno>

#include <alloca.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

namespace tscope::adapters {
namespace {

/// Nothing unless ts-record has preloaded it.
std::optional<elf_object> swapped_in_libomp() {
  const std::string_view path = variable(libomp_variable);
  if (path.empty() || variable("LD_PRELOAD").find(path) == std::string_view::npos)
    return std::nullopt;
  return find_object([path](const elf_object& each) { return each.path() == path; });
}

std::optional<imported_symbol> first_missing_from(const elf_object& libomp) {
  std::optional<imported_symbol> missing;
  find_object([&](const elf_object& user) {
    missing = user.find_import([&](const imported_symbol& each) {
      const bool is_openmp = each.library.starts_with("libgomp") ||
                             each.library.starts_with("libomp.") ||
                             each.library.starts_with("libiomp");
      return is_openmp && libomp.find(each.name, each.version) == nullptr;
    });
    return missing.has_value();
  });
  return missing;
}

/// By the name that it was started with if possible, which the kernel gives the thread.
const char* own_program() {
  const auto* started =
      reinterpret_cast<const char*>(getauxval(AT_EXECFN)); // NOLINT(performance-no-int-to-ptr)
  struct stat named{};
  struct stat running{};
  const bool is_same = started != nullptr && stat(started, &named) == 0 &&
                       stat("/proc/self/exe", &running) == 0 && named.st_dev == running.st_dev &&
                       named.st_ino == running.st_ino;
  return is_same ? started : "/proc/self/exe";
}

void start_again_without(std::string_view libomp, char** arguments, char** variables) {
  char** entry = variables;
  while (*entry != nullptr && !std::string_view(*entry).starts_with("LD_PRELOAD=")) ++entry;
  if (*entry == nullptr) return;
  char* const original = *entry;
  const std::string_view before = original;
  const std::size_t at = std::min(before.rfind(libomp), before.size());
  auto* after = static_cast<char*>(alloca(before.size() + 1));
  char* const rest = std::ranges::copy(before.substr(0, at), after).out;
  *std::ranges::copy(before.substr(std::min(at + libomp.size(), before.size())), rest).out = '\0';
  *entry = after;
  execve(own_program(), arguments, variables);
  *entry = original;
  warn("cannot start ", program_invocation_short_name, " again: ", describe_error(errno));
}

template <class Signature>
Signature* function_in(const elf_object& library, std::string_view name) {
  return reinterpret_cast<Signature*>(const_cast<void*>(library.find(name)));
}

/// With OMP_PROC_BIND, libgomp's constructor has bound this thread to its first place, which libomp
/// or a fresh libgomp would take for all that the process may use.
void undo_binding_by(const elf_object& libgomp) {
  const auto places = function_in<int()>(libgomp, "omp_get_num_places");
  const auto size_of = function_in<int(int)>(libgomp, "omp_get_place_num_procs");
  const auto cpus_of = function_in<void(int, int*)>(libgomp, "omp_get_place_proc_ids");
  if (places == nullptr || size_of == nullptr || cpus_of == nullptr) return;
  cpu_mask all;
  std::array<int, max_cpus> cpus{};
  for (int place = 0; place < places(); ++place) {
    cpus_of(place, cpus.data());
    for (const int cpu : std::span(cpus).first(static_cast<std::size_t>(size_of(place))))
      all.add(static_cast<unsigned>(cpu));
  }
  if (all.count() != 0) all.apply_to_this_thread();
}

} // namespace

void settle_libomp_swap(char** arguments, char** variables) {
  const std::optional<elf_object> libomp = swapped_in_libomp();
  if (!libomp) return;
  if (const auto libgomp =
          find_object([](const elf_object& each) { return each.soname().starts_with("libgomp"); }))
    undo_binding_by(*libgomp);
  if (const auto missing = first_missing_from(*libomp)) {
    warn(program_invocation_short_name, " needs ", missing->name, '@', missing->version, ", which ",
         libomp->path(), " lacks; running it on its own ", missing->library);
    start_again_without(libomp->path(), arguments, variables);
  }
}

void warn_of_mixed_runtimes() {
  const std::optional<elf_object> libomp = swapped_in_libomp();
  if (const auto missing = libomp ? first_missing_from(*libomp) : std::nullopt)
    warn("a library of ", program_invocation_short_name, " needs ", missing->name,
         ", which LLVM's libomp lacks, so two OpenMP runtimes are mixed; leave out --libomp");
}

} // namespace tscope::adapters

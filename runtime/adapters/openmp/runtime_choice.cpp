#include "runtime_choice.hpp"

#include "cpu_mask.hpp"
#include "dynamic_info.hpp"
#include "environment.hpp"
#include "outlined_code.hpp"
#include "supervisor.hpp"
#include "warn.hpp"

#include <filesystem>

#include <dlfcn.h>
#include <sys/auxv.h>
#include <unistd.h>

constinit thread_local const void* tscope_outlined_code = nullptr;

namespace tscope::adapters {
namespace {

#ifdef TSCOPE_HAS_OMPT
constexpr std::string_view cause_of_no_libomp =
    "LLVM's libomp was not found (Debian's package is libomp5)";
#else
constexpr std::string_view cause_of_no_libomp = "tscope was built without omp-tools.h";
#endif

bool is_gcc_runtime(std::string_view library) {
  return library.starts_with("libgomp");
}

bool is_openmp_runtime(std::string_view library) {
  return is_gcc_runtime(library) || library.starts_with("libomp.") ||
         library.starts_with("libiomp");
}

std::string path_of_libomp() {
  const std::string_view added = variable(libomp_variable);
  return std::string(added.substr(added.rfind(':') + 1));
}

/// Null unless ts-record has preloaded it.
void* preloaded_libomp() {
  const std::string_view added = variable(libomp_variable);
  const bool is_preloaded =
      added.starts_with('/') && variable("LD_PRELOAD").find(added) != std::string_view::npos;
  return is_preloaded ? dlopen(path_of_libomp().c_str(), RTLD_LAZY | RTLD_NOLOAD) : nullptr;
}

const imported_symbol* first_missing(const std::vector<imported_symbol>& imports, void* libomp) {
  const auto found = std::ranges::find_if(imports, [libomp](const imported_symbol& each) {
    return dlvsym(libomp, each.name.c_str(), each.version.c_str()) == nullptr;
  });
  dlerror();
  return found != imports.end() ? &*found : nullptr;
}

/// By the name that it was started with if possible, which the kernel gives the thread.
std::string own_program() {
  const auto* started =
      reinterpret_cast<const char*>(getauxval(AT_EXECFN)); // NOLINT(performance-no-int-to-ptr)
  std::error_code error;
  if (started != nullptr && std::filesystem::equivalent(started, "/proc/self/exe", error))
    return started;
  return std::filesystem::read_symlink("/proc/self/exe", error);
}

void start_again_without_libomp(char** arguments, char** variables) {
  std::string preload = "LD_PRELOAD=" + std::string(variable("LD_PRELOAD"));
  preload.erase(preload.rfind(variable(libomp_variable)), variable(libomp_variable).size());
  std::vector<char*> changed;
  for (; *variables != nullptr; ++variables)
    changed.push_back(std::string_view(*variables).starts_with("LD_PRELOAD=") ? preload.data()
                                                                              : *variables);
  changed.push_back(nullptr);
  execve(own_program().c_str(), arguments, changed.data());
  warn("cannot start ", program_invocation_short_name, " again: ", describe_error(errno));
}

/// With OMP_PROC_BIND, libgomp's constructor has bound this thread to its first place, which libomp
/// or a fresh libgomp would take for all that the process may use.
void undo_binding_by(const std::string& libgomp) {
  void* library = dlopen(libgomp.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return;
  const auto places = reinterpret_cast<int (*)()>(dlsym(library, "omp_get_num_places"));
  const auto size_of = reinterpret_cast<int (*)(int)>(dlsym(library, "omp_get_place_num_procs"));
  const auto cpus_of =
      reinterpret_cast<void (*)(int, int*)>(dlsym(library, "omp_get_place_proc_ids"));
  if (places == nullptr || size_of == nullptr || cpus_of == nullptr) return;
  cpu_mask all;
  for (int place = 0; place < places(); ++place) {
    std::vector<int> cpus(static_cast<std::size_t>(size_of(place)));
    cpus_of(place, cpus.data());
    for (const int cpu : cpus) all.add(static_cast<unsigned>(cpu));
  }
  if (all.count() != 0) all.apply_to_this_thread();
}

} // namespace

void settle_openmp_runtime(char** arguments, char** variables) {
  const std::vector<imported_symbol> imports = imports_from(is_openmp_runtime);
  if (imports.empty()) return;
  const std::string_view program = program_invocation_short_name;
  const auto from_gcc = std::ranges::find_if(imports, is_gcc_runtime, &imported_symbol::library);
  void* libomp = preloaded_libomp();
  if (libomp == nullptr) {
    if (from_gcc != imports.end() && variable(libomp_variable).empty())
      warn(program, " uses GCC's libgomp, which has no OMPT, and ", cause_of_no_libomp,
           "; tracing it as plain threads");
    return;
  }
  if (from_gcc != imports.end()) undo_binding_by(from_gcc->library);
  if (const imported_symbol* missing = first_missing(imports, libomp)) {
    warn(program, " needs ", missing->name, '@', missing->version, ", which ", path_of_libomp(),
         " lacks; running it on its own ", missing->library,
         from_gcc != imports.end() ? ", traced as plain threads" : "");
    start_again_without_libomp(arguments, variables);
  } else if (from_gcc != imports.end()) {
    warn(program, " uses GCC's libgomp, which has no OMPT; running it on LLVM's libomp instead");
  }
}

void warn_of_mixed_runtimes() {
  void* libomp = preloaded_libomp();
  const std::vector<imported_symbol> imports = imports_from(is_openmp_runtime);
  if (const imported_symbol* missing = libomp != nullptr ? first_missing(imports, libomp) : nullptr)
    warn(missing->object, " needs ", missing->name,
         ", which LLVM's libomp lacks, so two OpenMP runtimes are mixed; "
         "use ts-record --keep-libgomp");
}

} // namespace tscope::adapters

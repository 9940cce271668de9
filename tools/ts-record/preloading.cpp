#include "ts-record/preloading.hpp"

#include "support/environment.hpp"
#include "support/log_path.hpp"
#include "text/typed_values.hpp"
#include "topology/machine.hpp"
#include "topology/topology.hpp"

#include <fmt/format.h>

#include <filesystem>

#include <fmt/ranges.h>
#include <sys/stat.h>
#include <unistd.h>

namespace tscope::tools {
namespace {

namespace fs = std::filesystem;

std::pair<std::string, std::string> with_appended(const char* variable, const std::string& value) {
  const char* before = std::getenv(variable);
  return {variable, before != nullptr && *before != '\0' ? before + (":" + value) : value};
}

/// LD_PRELOAD cannot quote a space or a colon, so such a folder is reached by a link. The link
/// stays, for descendants that start programs after we have gone, and for the next run.
std::string preloadable(const fs::path& library) {
  if (library.string().find_first_of(" :") == std::string::npos) return library;
  const fs::path links = fmt::format("/tmp/tscope-{}", geteuid());
  const fs::path link = links / fmt::format("{:x}", fs::hash_value(library.parent_path()));
  // Others may read it, since a descendant may change its user.
  if (mkdir(links.c_str(), 0755) == 0) chmod(links.c_str(), 0755);
  struct stat status{};
  const bool is_ours = lstat(links.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
                       status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
  std::error_code error;
  if (is_ours) fs::create_directory_symlink(library.parent_path(), link, error);
  if (!is_ours || fs::read_symlink(link, error) != library.parent_path())
    throw std::runtime_error(fmt::format(
        "LD_PRELOAD cannot hold {}, for its space or colon, and no link to it can be made in {}",
        library.string(), links.string()));
  return link / library.filename();
}

bool is_mpi_launcher(const fs::path& program) {
  return std::ranges::count(std::array{"mpirun", "mpiexec", "srun"}, program.stem()) != 0;
}

std::string cpus_in_filling_order() {
  const std::vector<unsigned> order = topology::of_this_machine().filling_order(
      cpu_mask::of_this_thread(), static_cast<unsigned>(sched_getcpu()));
  return fmt::format("{}", fmt::join(order, ","));
}

} // namespace

std::string find_module(const char* name) {
  std::error_code error;
  const fs::path here = fs::read_symlink("/proc/self/exe", error).parent_path();
  if (error) throw std::runtime_error("tracing needs /proc, which is not mounted here");
  fs::path path;
  for (const char* folder : {"../runtime", TSCOPE_MODULES_FROM_BINDIR})
    if (fs::exists(path = (here / folder / name).lexically_normal(), error)) return path;
  throw std::runtime_error(path.string() + " is missing; install tscope again");
}

std::vector<std::pair<std::string, std::string>> variables_for_hooks(const std::string& program) {
  const fs::path hooks = preloadable(find_module("libtscope-preload.so"));
  std::string libraries = hooks;
  if (!mpi_rank().empty() || is_mpi_launcher(program))
    libraries += ":" + (hooks.parent_path() / "libtscope-preload-mpi.so").string();
  if (!variable(as_cpus_variable).empty())
    libraries += ":" + (hooks.parent_path() / "libtscope-preload-as-cpus.so").string();
  // Otherwise a program built with AddressSanitizer refuses to start behind a preloaded library.
  std::vector variables{with_appended("LD_PRELOAD", libraries),
                        with_appended("ASAN_OPTIONS", "verify_asan_link_order=0")};
  if (eventlog::is_word(variable("TSCOPE_PIN"), "on"))
    variables.emplace_back(cpu_order_variable, cpus_in_filling_order());
  return variables;
}

} // namespace tscope::tools

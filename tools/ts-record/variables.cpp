#include "variables.hpp"

#include "supervisor.hpp"

#include <fmt/core.h>

#include <filesystem>

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <unistd.h>

namespace tscope::tools {
namespace {

namespace fs = std::filesystem;

void append_to(const char* variable, const std::string& value) {
  const char* before = std::getenv(variable);
  setenv(variable, (before != nullptr && *before != '\0' ? before + (":" + value) : value).c_str(),
         1);
}

/// Relative to this program, so that the build tree and any prefix work, even one that has moved.
fs::path find_adapters() {
  const fs::path here = fs::read_symlink("/proc/self/exe").parent_path();
  fs::path path;
  for (const char* folder : {"../runtime", TSCOPE_MODULES_FROM_BINDIR})
    if (fs::exists(path = (here / folder / "libtscope-preload.so").lexically_normal())) return path;
  throw std::runtime_error(path.string() + " is missing; install tscope again");
}

/// LD_PRELOAD cannot quote a space or a colon. The folder stays open, to be reached through /proc.
std::string preloadable(const fs::path& library) {
  if (library.string().find_first_of(" :") == std::string::npos) return library;
  const int folder = open(library.parent_path().c_str(), O_PATH | O_CLOEXEC);
  return fmt::format("/proc/{}/fd/{}/{}", getpid(), folder, library.filename().string());
}

/// What to preload for the libomp that the loader would take, or nothing.
std::string find_libomp([[maybe_unused]] const fs::path& adapters) {
#ifdef TSCOPE_HAS_OMPT
  for (const char* name : {"libomp.so.5", "libomp.so"}) {
    void* library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    const link_map* loaded = nullptr;
    if (library == nullptr || dlinfo(library, RTLD_DI_LINKMAP, &loaded) != 0) continue;
    std::string libomp = preloadable(fs::absolute(loaded->l_name));
    // The newest of the functions that ours pass calls on to.
    if (dlsym(library, "GOMP_parallel_reductions") == nullptr) return libomp;
    return preloadable(adapters.parent_path() / "libtscope-preload-gomp.so") + ":" + libomp;
  }
#endif
  return "";
}

std::string as_pattern(std::string text) {
  for (std::size_t at = 0; (at = text.find('%', at)) != std::string::npos; at += 2)
    text.insert(at, "%");
  return text;
}

} // namespace

void arrange_preloading(bool wants_libomp) {
  const fs::path adapters = find_adapters();
  append_to("LD_PRELOAD", preloadable(adapters));
  const std::string libomp = wants_libomp ? find_libomp(adapters) : "off";
  setenv(libomp_variable, libomp.c_str(), 1);
  if (libomp.starts_with('/')) append_to("LD_PRELOAD", libomp);
  // Otherwise a program built with AddressSanitizer refuses to start behind a preloaded library.
  append_to("ASAN_OPTIONS", "verify_asan_link_order=0");
}

void arrange_output(std::string pattern, const std::string& program_name) {
  if (const char* chosen = std::getenv("TSCOPE_OUTPUT"); pattern.empty() && chosen != nullptr)
    pattern = chosen;
  if (pattern.empty()) pattern = as_pattern(fs::path(program_name).filename()) + ".eventlog";
  const std::string shown = pattern;

  const fs::path folder = fs::path(pattern).parent_path();
  const bool exists = access(pattern.c_str(), F_OK) == 0;
  if (exists && fs::is_directory(pattern))
    throw std::runtime_error("cannot write " + shown + ": it is a folder");
  if (std::error_code unknown; exists && fs::equivalent(pattern, program_name, unknown))
    throw std::runtime_error("the log would overwrite the program " + shown);
  if (folder.string().find('%') == std::string::npos &&
      access(exists ? pattern.c_str() : (folder / ".").c_str(), W_OK) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot write " + shown);

  // Descendants may change their directory.
  if (!pattern.starts_with('/')) pattern = fs::path(as_pattern(fs::current_path())) / pattern;
  setenv("TSCOPE_OUTPUT", pattern.c_str(), 1);
}

} // namespace tscope::tools

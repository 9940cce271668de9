// Go. Its names and frames come from symbols/go_table.
#include "languages/language.hpp"
#include "text/name_parts.hpp"

namespace tscope::languages {
namespace {

using eventlog::starts_with_any;
using eventlog::stop_detail;

role describe_go(source_frame& frame) {
  if (starts_with_any(frame.function, {"runtime.gcBgMarkWorker", "runtime.gcDrain",
                                       "runtime.gcAssistAlloc", "runtime.gcMark", "runtime.gcStart",
                                       "runtime.bgsweep", "runtime.bgscavenge"}))
    return role::collector;
  if (starts_with_any(frame.function,
                      {"runtime.", "runtime/", "internal/", "sync.", "sync/", "syscall."}) ||
      frame.function.find('.') == std::string::npos)
    return role::machinery;
  // Only the standard library's packages have no host in their paths, and the program's own.
  const bool is_standard =
      frame.file.find("/src/" + frame.function.substr(0, frame.function.find('.')) + "/") !=
          std::string::npos &&
      frame.file.find("/go") != std::string::npos;
  return (is_standard && !frame.function.starts_with("main.")) ||
                 frame.file.find("/pkg/mod/") != std::string::npos
             ? role::library
             : role::program;
}

constexpr auto go_waits = std::to_array<wait_rule>({
    {"runtime.stopm", stop_detail::idle},
    {"runtime.stoplockedm", stop_detail::idle},
    {"runtime.sysmon", stop_detail::idle},
    {"runtime.templateThread", stop_detail::idle},
});

} // namespace

constexpr language go{.has_code_in = [](symbols::module& code) { return code.has_go_table(); },
                      .describe = describe_go,
                      .waits = go_waits,
                      .has_frame_pointers = true};

} // namespace tscope::languages

// HotSpot.
#include "languages/language.hpp"
#include "text/name_parts.hpp"

namespace tscope::languages {
namespace {

using eventlog::starts_with_any;
using eventlog::stop_detail;

role describe_hotspot(source_frame& frame) {
  if (starts_with_any(frame.function, {"GangWorker::run", "GangWorker::loop", "WorkerThread::run",
                                       "ConcurrentGCThread::run", "VM_G1", "VM_GenCollect",
                                       "VM_ParallelGC", "VM_Serial", "VM_Shenandoah", "VM_Z"}))
    return role::collector;
  // A compiler's stacks are often too deep to reach their start.
  return starts_with_any(frame.function, {"CompileBroker::", "Compile::", "Compilation::", "Phase",
                                          "Parse::", "GraphBuilder::", "Matcher::"})
             ? role::compiler
             : role::machinery;
}

/// A method is "long Orders.price(long)". The rest are stubs, which have no argument list.
std::optional<role> describe_method(source_frame& frame) {
  std::string& name = frame.function;
  const std::size_t open = name.find('(');
  const std::size_t space = name.find(' ');
  if (space < open && name.ends_with(')') && name.find('.', space) < open) {
    name = name.substr(space + 1, open - space - 1);
    // A lambda's class is numbered by its address.
    if (const std::size_t at = name.find("$$Lambda"); at != std::string::npos)
      name.replace(at, std::string::npos, ".lambda");
    return starts_with_any(name, {"java.", "javax.", "jdk.", "sun."}) ? role::library
                                                                      : role::program;
  }
  const bool is_stub =
      name.ends_with("_Java") || name.ends_with("Blob") || name.ends_with(" stub") ||
      starts_with_any(name, {"Interpreter", "StubRoutines", "I2C/C2I", "vtable", "itable"});
  return is_stub ? std::optional(role::machinery) : std::nullopt;
}

constexpr auto hotspot_waits = std::to_array<wait_rule>({
    {"ObjectMonitor::Enter", stop_detail::other_lock, "a monitor"},
    {"ObjectMonitor::enter", stop_detail::other_lock, "a monitor"},
    {"ObjectMonitor::Reenter", stop_detail::other_lock, "a monitor"},
    {"java.util.concurrent.locks.ReentrantLock", stop_detail::other_lock},
    {"java.util.concurrent.locks.ReentrantReadWriteLock", stop_detail::other_lock},
    {"java.util.concurrent.ThreadPoolExecutor.getTask", stop_detail::idle},
    {"java.util.concurrent.ForkJoinPool.awaitWork", stop_detail::idle},
    {"CompileQueue::get", stop_detail::idle},
    {"ConcurrentGCThread::run", stop_detail::idle},
    {"GangWorker::", stop_detail::idle},
    {"WorkerThread::run", stop_detail::idle},
    {"VMThread::wait_for_operation", stop_detail::idle},
    {"WatcherThread::", stop_detail::idle},
    {"ServiceThread::", stop_detail::idle},
    {"MonitorDeflationThread::", stop_detail::idle},
    {"NotificationThread::", stop_detail::idle},
    {"NMethodSweeper::", stop_detail::idle},
    {"signal_thread_entry", stop_detail::idle},
    {"JVM_WaitForReferencePendingList", stop_detail::idle},
});

} // namespace

constexpr language java{
    .has_code_in = [](symbols::module& code) { return code.name() == "libjvm.so"; },
    .describe = describe_hotspot,
    .describe_generated = describe_method,
    .waits = hotspot_waits,
    .how_to_get_names = "run java with -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions "
                        "-XX:+DumpPerfMapAtExit"};

} // namespace tscope::languages

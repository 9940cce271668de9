#include "recorder/sources/tracepoints.hpp"

#include "kernel/words.hpp"
#include "support/small_file.hpp"

#include <array>

#include <linux/mount.h>
#include <sys/stat.h>

namespace tscope::recorder {
namespace {

bool is_in_first_pid_namespace() {
  constexpr ino_t first = 0xeffffffc;
  struct stat own{};
  return stat("/proc/self/ns/pid", &own) == 0 && own.st_ino == first;
}

/// Where nobody has mounted it, root can have a mount that is in no folder, and that ends with its
/// descriptor.
int open_tracefs() {
  if (access("/sys/kernel/tracing/events", F_OK) == 0)
    return open("/sys/kernel/tracing", O_PATH | O_CLOEXEC);
  const input_file system(static_cast<int>(syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC)));
  syscall(SYS_fsconfig, system.descriptor(), FSCONFIG_CMD_CREATE, nullptr, nullptr, 0);
  return static_cast<int>(
      syscall(SYS_fsmount, system.descriptor(), FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY));
}

/// The number that follows `key` in the description of an event, or 0.
std::uint16_t number_after(const input_file& tracefs, const char* event, std::string_view key) {
  std::array<char, 2048> room{};
  const std::string_view format = input_file(event, tracefs.descriptor()).read(room);
  const std::size_t at = format.find(key);
  return at != std::string_view::npos
             ? static_cast<std::uint16_t>(kernel::number_in(format.substr(at + key.size())))
             : 0;
}

} // namespace

std::optional<tracepoints> find_tracepoints() {
  if (!is_in_first_pid_namespace()) return std::nullopt;
  const input_file tracefs(open_tracefs());
  const char* const waking = "events/sched/sched_waking/format";
  const tracepoints found{number_after(tracefs, waking, "ID: "),
                          number_after(tracefs, "events/net/netif_rx/format", "ID: "),
                          number_after(tracefs, waking, " pid;\toffset:")};
  return found.waking != 0 && found.packet != 0 && found.sleeper_at != 0 ? std::optional(found)
                                                                         : std::nullopt;
}

} // namespace tscope::recorder

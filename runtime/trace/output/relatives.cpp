#include "trace/output/relatives.hpp"

#include "format/encoder.hpp"
#include "support/nanoseconds.hpp"
#include "trace/output/process_facts.hpp"

#include <ratio>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace tscope::trace {
namespace {

/// The pid in a log that this version wrote, or 0.
pid_t writer_of(int descriptor) {
  constexpr std::size_t pid_offset =
      eventlog::event_prefix_size + eventlog::type_of<"pid">.offset_of(1);
  std::array<char, eventlog::size_of<"pid">> first_event{};
  const std::size_t offset =
      eventlog::header_size(eventlog::own_declarations()) + eventlog::block_marker_size;
  if (pread(descriptor, first_event.data(), first_event.size(), static_cast<off_t>(offset)) !=
      std::ssize(first_event))
    return 0;
  if (eventlog::load<2>(first_event.data()) != eventlog::id_of("pid")) return 0;
  return static_cast<pid_t>(eventlog::load<4>(first_event.data() + pid_offset));
}

} // namespace

bool is_log_of_a_relative(const char* path) {
  const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return false;
  struct stat status{};
  const pid_t writer = fstat(descriptor, &status) == 0 ? writer_of(descriptor) : 0;
  close(descriptor);
  if (writer == 0) return false;
  const auto written_at = static_cast<std::int64_t>(nanoseconds_of(status.st_mtim));
  return was_alive_at(written_at) || is_self_or_ancestor_since(writer, written_at);
}

} // namespace tscope::trace

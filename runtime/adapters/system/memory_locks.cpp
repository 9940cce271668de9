// mlockall, for the program's memory alone.
//
// The kernel refuses MCL_CURRENT if all that is mapped, even if never touched, exceeds the limit;
// and where it agrees, it fills every page. The tracer reserves over 100 MB. So each of the
// program's own mappings is locked in turn, and `map_pages` sees to those of ours that come later.
#include "adapters/common/next_function.hpp"
#include "adapters/common/process.hpp"
#include "support/host_guard.hpp"
#include "support/line_reader.hpp"
#include "support/loaded_object.hpp"
#include "support/pages.hpp"

#include <tscope/trace.h>

#include <charconv>

#include <sys/resource.h>

namespace tscope::adapters {
namespace {

struct mapping {
  char* start = nullptr;
  std::size_t size = 0;
  bool is_anonymous = false;
  bool is_ours = false;
};

bool is_in_our_libraries(const void* address) {
  return object_at(address).has(reinterpret_cast<const void*>(&is_in_our_libraries));
}

/// From a line such as "7f2c1000-7f2c3000 rw-p 00000000 00:00 0   name".
mapping mapping_in(std::string_view line) {
  std::uintptr_t start = 0;
  std::uintptr_t end = 0;
  const char* dash = std::from_chars(line.begin(), line.end(), start, 16).ptr;
  std::from_chars(dash + 1, line.end(), end, 16);
  auto* address = reinterpret_cast<char*>(start); // NOLINT(performance-no-int-to-ptr)
  const bool is_arena = line.find(" /memfd:tscope ") != std::string_view::npos;
  return {address, end - start, line.find('/') == std::string_view::npos,
          is_arena || is_in_our_libraries(address)};
}

/// False if there is no /proc.
template <class Visit> bool for_each_mapping_of_program(Visit visit) {
  line_reader lines("/proc/self/smaps");
  mapping current;
  while (const auto line = lines.next()) {
    // Each mapping starts with its address, in lower case, and ends with its flags.
    if (line->starts_with("VmFlags:")) {
      const bool is_tagged = current.is_anonymous && line->find(" rr") != std::string_view::npos &&
                             line->find(" dd") != std::string_view::npos;
      if (!current.is_ours && !is_tagged) visit(current);
    } else if (line->find('-') < line->find(' ')) {
      current = mapping_in(*line);
    }
  }
  return current.size != 0;
}

/// Beyond the limit it takes a capability, which is simplest to try out.
bool may_lock(std::size_t size) {
  rlimit limit{};
  if (getrlimit(RLIMIT_MEMLOCK, &limit) == 0 && size <= limit.rlim_cur) return true;
  char* trial = map_pages(size);
  if (trial == nullptr) return false;
  const bool is_locked = mlock2(trial, size, MLOCK_ONFAULT) == 0;
  direct::munmap(trial, size);
  return is_locked;
}

/// False if the kernel is to have the call as it was, which then mostly fails.
bool lock_program(int flags, int (*lock_all)(int)) {
  const host_guard guard;
  std::size_t size = 0;
  if (!for_each_mapping_of_program([&size](const mapping& each) { size += each.size; }) ||
      !may_lock(size))
    return false;
  // MCL_CURRENT alone also ends an earlier MCL_FUTURE.
  if ((flags & MCL_FUTURE) == 0)
    munlockall();
  else if (lock_all(flags & ~MCL_CURRENT) != 0)
    return false;
  // As in the kernel, pages that cannot be filled are no failure.
  for_each_mapping_of_program([flags](const mapping& each) {
    mlock2(each.start, each.size, (flags & MCL_ONFAULT) != 0 ? MLOCK_ONFAULT : 0);
  });
  return true;
}

} // namespace
} // namespace tscope::adapters

INTERPOSE(int, mlockall, (int flags)) {
  using namespace tscope::adapters;
  const bool locks_current = (flags & ~(MCL_FUTURE | MCL_ONFAULT)) == MCL_CURRENT;
  if (start_tracing() && locks_current && lock_program(flags, next_mlockall.get())) return 0;
  return next_mlockall.get()(flags);
}

#include "adapters/common/call_sites.hpp"

#include "adapters/common/confinement.hpp"
#include "support/file_name.hpp"
#include "support/fixed_text.hpp"
#include "support/host_guard.hpp"
#include "support/loaded_object.hpp"
#include "support/pages.hpp"

#include <climits>

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

/// The linker defines these two for a section of this name.
extern "C"
    [[gnu::visibility("hidden")]] const char host_calls_start[] __asm__("__start_host_calls");
extern "C" [[gnu::visibility("hidden")]] const char host_calls_end[] __asm__("__stop_host_calls");

namespace tscope::adapters {

constinit address_cache known_calls;

namespace {

/// Too large for the stack of some threads and signal handlers, and malloc may be the one waiting.
struct naming_room {
  std::array<char, PATH_MAX> buffer{};
  fixed_text<PATH_MAX> path;
  fixed_text<NAME_MAX + 20> name;

  /// By system calls, since ThreadSanitizer would take libc's writes to these pages for races.
  void find_path_of(const loaded_object& object) {
    if (*object.path == '\0' &&
        syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", buffer.data(), buffer.size() - 1) > 0)
      path << buffer.data();
    else if (*object.path != '/' && syscall(SYS_getcwd, buffer.data(), buffer.size()) > 0)
      path << buffer.data() << '/';
    path << object.path;
  }
};

[[gnu::noinline]] tscope_site name_call(const char* inside_call) {
  const errno_guard keep_errno;
  const loaded_object object = object_at(inside_call);
  if (!object.has(inside_call)) return TSCOPE_SITE("generated code", nullptr, 0, nullptr);
  char* pages = map_pages(sizeof(naming_room));
  if (pages == nullptr) return 0;
  naming_room& room = *new (pages) naming_room;
  room.find_path_of(object);
  std::array<char, 16> digits{};
  const char* const end =
      std::to_chars(digits.begin(), digits.end(),
                    reinterpret_cast<std::uintptr_t>(inside_call) - object.bias, 16)
          .ptr;
  room.name << file_name_of(room.path.view()) << "+0x" << std::string_view(digits.data(), end);
  const tscope_site site = TSCOPE_SITE(room.name.c_str(), room.path.c_str(), 0, nullptr);
  munmap(pages, sizeof(naming_room));
  return site;
}

} // namespace

tscope_site site_of_call(const void* return_address) {
  if (return_address == nullptr || ends_host_function(return_address)) return 0;
  if (const auto known = known_calls.find(return_address)) return *known;
  if (is_confined()) return 0;
  // The return address may be the next line's, or the next function's.
  const tscope_site site = name_call(static_cast<const char*>(return_address) - 1);
  known_calls.remember(return_address, site);
  return site;
}

void forget_call_sites() {
  known_calls.clear();
}

[[gnu::noinline, gnu::section("host_calls")]] void* call_host(void (*body)(), void* argument) {
  void* result = reinterpret_cast<void* (*)(void*)>(body)(argument);
  // Or this call would be a jump too.
  __asm__ volatile("" : "+r"(result));
  return result;
}

bool ends_host_function(const void* return_address) {
  return return_address >= &host_calls_start[0] && return_address < &host_calls_end[0];
}

bool is_our_call(const void* return_address) {
  if (ends_host_function(return_address)) return false;
  const loaded_object caller = object_at(return_address);
  return caller.has(reinterpret_cast<const void*>(&tscope_gate_end)) || caller.has(&known_calls) ||
         file_name_of(caller.path).starts_with("libtscope.so");
}

} // namespace tscope::adapters

#include "adapters/common/call_sites.hpp"

#include "adapters/common/process.hpp"
#include "format/hash.hpp"
#include "support/call_site_text.hpp"
#include "support/fixed_text.hpp"
#include "support/host_guard.hpp"
#include "support/loaded_object.hpp"
#include "support/pages.hpp"
#include "text/file_name.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <utility>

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

/// By a hash of their calls.
constinit address_cache known_chains;
constinit address_cache chains_by_call;
constinit address_cache wrapping_calls;
constinit address_cache program_calls;

fixed_text<24> in_hex(std::uintptr_t number) {
  std::array<char, 16> digits{};
  const char* const end = std::to_chars(digits.begin(), digits.end(), number, 16).ptr;
  return fixed_text<24>() << std::string_view(digits.data(), end);
}

fixed_text<24> place_of_call(const void* return_address) {
  return in_hex(reinterpret_cast<std::uintptr_t>(return_address) - 1);
}

/// Too large for the stack of some threads and signal handlers, and malloc may be the one waiting.
struct naming_room {
  std::array<char, PATH_MAX> buffer{};
  fixed_text<PATH_MAX> path;
  std::uintptr_t object_of_path = 0;
  fixed_text<24> offset;
  fixed_text<NAME_MAX + 24> name;
  fixed_text<1024> more_lines;

  /// By system calls, since ThreadSanitizer would take libc's writes to these pages for races.
  void find_path_of(const loaded_object& object) {
    if (std::exchange(object_of_path, object.start) == object.start) return;
    path.clear();
    buffer = {};
    if (*object.path == '\0' && syscall(SYS_readlinkat, AT_FDCWD, "/proc/thread-self/exe",
                                        buffer.data(), buffer.size() - 1) > 0)
      path << buffer.data();
    else if (*object.path != '/' && syscall(SYS_getcwd, buffer.data(), buffer.size()) > 0)
      path << buffer.data() << '/';
    path << object.path;
  }

  /// False for generated code.
  bool locate(const void* return_address) {
    // The return address may be the next line's, or the next function's.
    if (return_address == nullptr) return false;
    const char* const inside_call = static_cast<const char*>(return_address) - 1;
    const loaded_object object = object_at(inside_call);
    if (!object.has(inside_call)) return false;
    find_path_of(object);
    offset.clear();
    offset << "+0x" << in_hex(reinterpret_cast<std::uintptr_t>(inside_call) - object.bias).view();
    return true;
  }

  void add_line(char mark, const void* return_address) {
    more_lines << mark;
    const fixed_text<24> place = place_of_call(return_address);
    if (!locate(return_address)) {
      if (return_address != nullptr && more_lines.view().size() < 980)
        more_lines << place.view() << ' ' << generated_mark << place.view();
    } else if (more_lines.view().size() + path.view().size() < 980) {
      more_lines << place.view() << ' ' << path.view() << offset.view();
    }
    more_lines << '\n';
  }
};

/// The calls after the first each get a line, and `mark` starts the first of those.
[[gnu::noinline]] tscope_site name_calls(std::span<const void* const> calls, char mark) {
  const errno_guard keep_errno;
  char* pages = map_pages(sizeof(naming_room));
  if (pages == nullptr) return 0;
  naming_room& room = *new (pages) naming_room;
  room.more_lines << call_mark << place_of_call(calls.front()).view() << '\n';
  for (const void* each : calls.subspan(1)) room.add_line(std::exchange(mark, caller_mark), each);
  const bool is_known = room.locate(calls.front());
  room.name << file_name_of(room.path.view()) << room.offset.view();
  const tscope_site site =
      is_known ? TSCOPE_SITE(room.name.c_str(), room.path.c_str(), 0, room.more_lines.c_str())
               : TSCOPE_SITE("generated code", nullptr, 0, nullptr);
  direct::munmap(pages, sizeof(naming_room));
  return site;
}

const void* key_of(std::span<const void* const> calls, char mark) {
  std::uintptr_t hash = static_cast<unsigned char>(mark);
  for (const void* each : calls)
    hash = std::rotl(hash_of(hash ^ reinterpret_cast<std::uintptr_t>(each)), 29);
  return reinterpret_cast<const void*>(hash); // NOLINT(performance-no-int-to-ptr)
}

/// A recursion reaches one call in countless ways. So the more of its chains have names, the
/// shorter new ones are cut.
tscope_site site_of_calls(std::span<const void* const> calls, char mark) {
  if (const auto known = known_chains.find(key_of(calls, mark))) return *known;
  constexpr std::array<std::size_t, 4> depths{12, 6, 3, 1};
  constexpr std::uint32_t chains_of_each_depth = 64;
  const std::uint32_t named = chains_by_call.find(calls.front()).value_or(0);
  const std::size_t depth = depths[std::min<std::size_t>(named / chains_of_each_depth, 3)];
  calls = calls.first(std::min(calls.size(), depth + (mark == release_mark ? 1 : 0)));
  if (const auto known = known_chains.find(key_of(calls, mark))) return *known;
  const tscope_site site = name_calls(calls, mark);
  known_chains.remember(key_of(calls, mark), site);
  chains_by_call.remember(calls.front(), std::min(named + 1, 4 * chains_of_each_depth));
  return site;
}

/// Without the frames from which we called the program.
std::span<const void* const> of_program(const call_chain& chain) {
  return {chain.all().begin(), std::ranges::find_if(chain.all(), ends_host_function)};
}

} // namespace

tscope_site site_of_call(const void* return_address) {
  if (return_address == nullptr || ends_host_function(return_address)) return 0;
  if (const auto known = known_calls.find(return_address)) return *known;
  const tscope_site site = name_calls({&return_address, 1}, caller_mark);
  known_calls.remember(return_address, site);
  return site;
}

tscope_site site_of(const call_chain& chain) {
  auto calls = of_program(chain);
  if (calls.empty() || calls.front() == nullptr) return 0;
  while (calls.size() > 1 && wrapping_calls.find(calls.front())) calls = calls.subspan(1);
  return site_of_calls(calls, caller_mark);
}

tscope_site site_of_template(const void* return_address) {
  if (const auto known = known_calls.find(return_address)) return *known;
  const tscope_site site = site_of(chain_from(return_address));
  known_calls.remember(return_address, site);
  return site;
}

tscope_site site_of_hold(const call_chain& taking, const call_chain& releasing) {
  const auto released_in = releasing.all();
  for (std::size_t depth = 0; depth + 1 < taking.size; ++depth) {
    // A function that has yet to return has the same caller at both ends.
    const auto shared = std::ranges::find(released_in, taking.calls[depth + 1]);
    if (shared == released_in.end()) continue;
    if (depth >= of_program(taking).size()) break;
    for (const void* each : taking.all().first(depth))
      if (!wrapping_calls.find(each)) wrapping_calls.remember(each, 1);
    // Callers follow, since a library's function can be the holder, as in a wait with a predicate.
    std::array<const void*, 5> calls{taking.calls[depth],
                                     shared != released_in.begin() ? *std::prev(shared) : nullptr};
    const auto callers = of_program(taking).subspan(depth + 1);
    std::copy_n(callers.begin(), std::min<std::size_t>(callers.size(), 3), calls.begin() + 2);
    return site_of_calls(calls, release_mark);
  }
  return site_of(taking);
}

bool is_our_wait(const void* return_address) {
  if (program_calls.find(return_address)) return false;
  if (is_our_call(return_address)) return true;
  program_calls.remember(return_address, 1);
  return false;
}

void forget_call_sites() {
  known_calls.clear();
  known_chains.clear();
  chains_by_call.clear();
  wrapping_calls.clear();
  program_calls.clear();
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

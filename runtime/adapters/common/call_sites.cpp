#include "call_sites.hpp"

#include "file_name.hpp"
#include "fixed_text.hpp"
#include "host_guard.hpp"
#include "loaded_object.hpp"
#include "next_function.hpp"
#include "pages.hpp"

#include <climits>

#include <unistd.h>

namespace tscope::adapters {
namespace {

/// An entry is one word, so that it is never seen torn: the site, above the bits of the address
/// that its place does not imply.
constexpr unsigned index_bits = 12;
constexpr unsigned site_shift = 40;
constinit std::array<std::atomic<std::uint64_t>, 1U << index_bits> known_calls{};

/// Too large for the stack of some threads and signal handlers, and malloc may be the one waiting.
struct naming_room {
  std::array<char, PATH_MAX> buffer{};
  fixed_text<PATH_MAX> path;
  fixed_text<NAME_MAX + 20> name;

  void find_path_of(const loaded_object& object) {
    if (*object.path == '\0' && readlink("/proc/self/exe", buffer.data(), buffer.size() - 1) > 0)
      path << buffer.data();
    else if (*object.path != '/' && getcwd(buffer.data(), buffer.size()) != nullptr)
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
  const auto address = reinterpret_cast<std::uintptr_t>(return_address);
  if (address == 0) return 0;
  constexpr std::uint64_t tag_mask = (std::uint64_t{1} << site_shift) - 1;
  const std::uint64_t tag = address >> index_bits & tag_mask;
  std::atomic<std::uint64_t>& entry = known_calls[(address ^ tag) % known_calls.size()];
  // Acquire and release, so that the site's definition is in the log before its use.
  if (const std::uint64_t seen = entry.load(std::memory_order_acquire); (seen & tag_mask) == tag)
    return static_cast<tscope_site>(seen >> site_shift);
  // The return address may be the next line's, or the next function's.
  const tscope_site site = name_call(static_cast<const char*>(return_address) - 1);
  entry.store(std::uint64_t{site} << site_shift | tag, std::memory_order_release);
  return site;
}

bool is_our_call(const void* return_address) {
  const loaded_object caller = object_at(return_address);
  return caller.has(&known_calls) || caller.has(reinterpret_cast<const void*>(&tscope_gate_end));
}

} // namespace tscope::adapters

// Another library may come to have the same addresses.
INTERPOSE(int, dlclose, (void* library)) {
  const int result = next_dlclose.get()(library);
  for (auto& entry : tscope::adapters::known_calls) entry.store(0, std::memory_order_relaxed);
  return result;
}

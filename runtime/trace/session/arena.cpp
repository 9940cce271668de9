#include "trace/session/arena.hpp"

#include "support/pages.hpp"

#include <cstring>

#include <sys/file.h>

namespace tscope::trace {
namespace {

constexpr int read_write = PROT_READ | PROT_WRITE;
constexpr std::size_t channels_offset =
    sizeof(shared_state) + (sizeof(arena_header) / largest_page + 1) * largest_page;

/// The file up to its channels, or null. Set before any engine of the log exists.
constinit char* arena_start = nullptr;
/// Only a recorder keeps one.
constinit int arena_descriptor = -1;

std::size_t channel_size() {
  return whole_pages(channel::size_with_chunks(tracer.wanted));
}

std::size_t offset_of_channel(std::size_t number) {
  return channels_offset + number * channel_size();
}

bool map_state(int descriptor) {
  return direct::mmap(&tracer, sizeof tracer, read_write, MAP_SHARED | MAP_FIXED, descriptor, 0) !=
         MAP_FAILED;
}

/// Null on failure.
char* map_part(int descriptor, std::size_t offset, std::size_t size) {
  void* mapping = direct::mmap(nullptr, size, read_write, MAP_SHARED | MAP_NORESERVE, descriptor,
                               static_cast<off_t>(offset));
  if (mapping == MAP_FAILED) return nullptr;
  direct::madvise(mapping, size, MADV_DONTDUMP);
  return static_cast<char*>(mapping);
}

bool map_arena(int descriptor) {
  arena_start = map_part(descriptor, 0, channels_offset);
  return arena_start != nullptr;
}

/// In place, which needs no new address space.
bool make_blank(void* place, std::size_t size) {
  if (direct::mmap(place, size, read_write, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED,
                   -1, 0) == MAP_FAILED)
    return false;
  tag_as_ours(place, size);
  return true;
}

/// After a fork the thread that forked is an engine already, with a blank channel.
bool share_kept_channel() {
  channel* kept = channels[0];
  if (kept == nullptr) return true;
  const pid_t thread = kept->thread;
  if (!share_channel(0, kept)) return false;
  new (kept) channel(tracer.wanted);
  kept->thread = thread;
  return true;
}

bool fill_arena(int descriptor) {
  const write_signal_guard no_signal_for_the_size_limit;
  if (ftruncate(descriptor, static_cast<off_t>(offset_of_channel(max_engines))) != 0 ||
      flock(descriptor, LOCK_EX) != 0 || !map_arena(descriptor))
    return false;
  std::memcpy(arena_start, static_cast<const void*>(&tracer), sizeof tracer);
  return share_kept_channel() && map_state(descriptor);
}

} // namespace

int create_arena() {
  const int descriptor = memfd_create("tscope", MFD_CLOEXEC);
  if (descriptor < 0) return -1;
  if (!fill_arena(descriptor)) {
    const errno_guard keep_errno;
    forget_arena();
    close(descriptor);
    return -1;
  }
  names.share_with(header_of_arena().definitions);
  return descriptor;
}

bool join_arena(int descriptor) {
  arena_descriptor = descriptor;
  return map_state(descriptor) && map_arena(descriptor);
}

bool find_channels() {
  for (std::uint16_t number = 0; number < max_engines; ++number) {
    if (channels[number] != nullptr || !tracer.has_channel[number]) continue;
    char* found = map_part(arena_descriptor, offset_of_channel(number), channel_size());
    if (found == nullptr) return false;
    channels[number] = reinterpret_cast<channel*>(found);
  }
  return true;
}

arena_header& header_of_arena() {
  return *reinterpret_cast<arena_header*>(arena_start + sizeof(shared_state));
}

bool is_state_shared() {
  return arena_start != nullptr;
}

bool share_channel(std::uint16_t number, void* place) {
  if (arena_start == nullptr) return true;
  // An old size of zero makes a second mapping of the same file, and needs no descriptor. Of that,
  // only the end is kept.
  const std::size_t offset = offset_of_channel(number);
  void* const copy = direct::mremap(arena_start, 0, offset + channel_size(), MREMAP_MAYMOVE);
  if (copy == MAP_FAILED) return false;
  const bool is_moved =
      direct::mremap(static_cast<char*>(copy) + offset, channel_size(), channel_size(),
                     MREMAP_MAYMOVE | MREMAP_FIXED, place) != MAP_FAILED;
  direct::munmap(copy, is_moved ? offset : offset + channel_size());
  return is_moved;
}

void unshare_state() {
  // The arena still shows the parent's.
  if (arena_start != nullptr && make_blank(&tracer, sizeof tracer))
    std::memcpy(static_cast<void*>(&tracer), arena_start, sizeof tracer);
}

void unshare_channel(void* place) {
  if (arena_start != nullptr) make_blank(place, channel_size());
}

void forget_arena() {
  if (arena_start != nullptr) direct::munmap(std::exchange(arena_start, nullptr), channels_offset);
}

} // namespace tscope::trace

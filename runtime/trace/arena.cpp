#include "arena.hpp"

#include "pages.hpp"

#include <cstring>

#include <sys/file.h>

namespace tscope::trace {
namespace {

constexpr int read_write = PROT_READ | PROT_WRITE;
constexpr std::size_t channels_offset = sizeof(shared_board) + sizeof(arena_header);

/// The whole file, or null. Set before any engine of the log exists.
constinit char* arena_start = nullptr;

std::size_t channel_size() {
  return whole_pages(channel::size_with_chunks(board.wanted));
}

std::size_t arena_size() {
  return channels_offset + max_engines * channel_size();
}

char* channel_in_arena(std::uint16_t number) {
  return arena_start + channels_offset + number * channel_size();
}

bool map_board(int descriptor) {
  return mmap(&board, sizeof board, read_write, MAP_SHARED | MAP_FIXED, descriptor, 0) !=
         MAP_FAILED;
}

bool map_arena(int descriptor, int protection) {
  void* mapping =
      mmap(nullptr, arena_size(), protection, MAP_SHARED | MAP_NORESERVE, descriptor, 0);
  if (mapping == MAP_FAILED) return false;
  arena_start = static_cast<char*>(mapping);
  madvise(arena_start, arena_size(), MADV_DONTDUMP);
  return true;
}

/// In place, which needs no new address space.
bool make_blank(void* place, std::size_t size) {
  return mmap(place, size, read_write, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1,
              0) != MAP_FAILED;
}

/// After a fork the thread that forked is an engine already, with a blank channel.
bool share_kept_channel() {
  channel* kept = channels[0];
  if (kept == nullptr) return true;
  const pid_t thread = kept->thread;
  if (!share_channel(0, kept)) return false;
  new (kept) channel(board.wanted);
  kept->thread = thread;
  return true;
}

bool fill_arena(int descriptor) {
  const write_signal_guard no_signal_for_the_size_limit;
  // Without access, mlockall does not bring in the channels that no engine has.
  if (ftruncate(descriptor, static_cast<off_t>(arena_size())) != 0 ||
      flock(descriptor, LOCK_EX) != 0 || !map_arena(descriptor, PROT_NONE) ||
      mprotect(arena_start, channels_offset, read_write) != 0)
    return false;
  std::memcpy(arena_start, static_cast<const void*>(&board), sizeof board);
  return share_kept_channel() && map_board(descriptor);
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
  return map_board(descriptor) && map_arena(descriptor, read_write);
}

void find_channels() {
  for (std::uint16_t number = 0; number < max_engines; ++number)
    if (channels[number] == nullptr && board.has_channel[number])
      channels[number] = reinterpret_cast<channel*>(channel_in_arena(number));
}

arena_header& header_of_arena() {
  return *reinterpret_cast<arena_header*>(arena_start + sizeof(shared_board));
}

bool is_board_shared() {
  return arena_start != nullptr;
}

bool share_channel(std::uint16_t number, void* place) {
  // An old size of zero makes a second mapping of the same pages, and needs no descriptor.
  return arena_start == nullptr || (mremap(channel_in_arena(number), 0, channel_size(),
                                           MREMAP_MAYMOVE | MREMAP_FIXED, place) != MAP_FAILED &&
                                    mprotect(place, channel_size(), read_write) == 0);
}

void unshare_board() {
  // The arena still shows the parent's.
  if (arena_start != nullptr && make_blank(&board, sizeof board))
    std::memcpy(static_cast<void*>(&board), arena_start, sizeof board);
}

void unshare_channel(void* place) {
  if (arena_start != nullptr) make_blank(place, channel_size());
}

void forget_arena() {
  if (arena_start != nullptr) munmap(std::exchange(arena_start, nullptr), arena_size());
}

} // namespace tscope::trace

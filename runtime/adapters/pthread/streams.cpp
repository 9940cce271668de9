// stdio reads and writes by calls that cannot be interposed, so its own functions are. The names
// with underscores are what _FORTIFY_SOURCE and inlined stdio call.
#include "adapters/pthread/calls.hpp"
#include "support/loaded_object.hpp"

#include <cstdio>

#include <gnu/libc-version.h>

namespace {

int descriptor_of(const FILE* stream) {
  return stream != nullptr ? stream->_fileno : -1;
}

/// Another thread may be changing the stream. That costs at worst the reason for one wait.
std::size_t bytes_between(char* const& from, char* const& to) {
  return static_cast<std::size_t>(__atomic_load_n(&to, __ATOMIC_RELAXED) -
                                  __atomic_load_n(&from, __ATOMIC_RELAXED));
}

bool lacks_input(const FILE* stream, std::size_t size = 1) {
  return stream != nullptr && bytes_between(stream->_IO_read_ptr, stream->_IO_read_end) < size;
}

/// A line is seldom longer.
bool may_lack_line(const FILE* stream) {
  return lacks_input(stream, 256);
}

/// Older programs have a `getline` of their own, with other parameters.
template <class Function> bool is_standard(Function& next) {
  static constinit std::atomic<int> known{0};
  if (known.load(std::memory_order_relaxed) == 0)
    known = tscope::object_at(reinterpret_cast<const void*>(next.get()))
                    .has(reinterpret_cast<const void*>(&gnu_get_libc_version))
                ? 1
                : -1;
  return known.load(std::memory_order_relaxed) > 0;
}

/// A stream that is flushed at each line's end never shows any room.
bool lacks_room(const FILE* stream, std::size_t size) {
  return stream != nullptr &&
         static_cast<std::ptrdiff_t>(bytes_between(stream->_IO_write_ptr, stream->_IO_write_end)) <
             static_cast<std::ptrdiff_t>(size);
}

} // namespace

// clang-format off
// NOLINTBEGIN(bugprone-reserved-identifier)
INTERPOSE_STREAM(in, from, lacks_input(from, size * count), size_t, fread,
                 (void* to, size_t size, size_t count, FILE* from), (to, size, count, from))
INTERPOSE_STREAM(in, from, lacks_input(from, size * count), size_t, fread_unlocked,
                 (void* to, size_t size, size_t count, FILE* from), (to, size, count, from))
INTERPOSE_STREAM(in, from, lacks_input(from, size * count), size_t, __fread_chk,
                 (void* to, size_t room, size_t size, size_t count, FILE* from), (to, room, size, count, from))
INTERPOSE_STREAM(in, from, lacks_input(from, size * count), size_t, __fread_unlocked_chk,
                 (void* to, size_t room, size_t size, size_t count, FILE* from), (to, room, size, count, from))
INTERPOSE_STREAM(in, from, may_lack_line(from), char*, fgets, (char* to, int size, FILE* from), (to, size, from))
INTERPOSE_STREAM(in, from, may_lack_line(from), char*, fgets_unlocked,
                 (char* to, int size, FILE* from), (to, size, from))
INTERPOSE_STREAM(in, from, may_lack_line(from), char*, __fgets_chk,
                 (char* to, size_t room, int size, FILE* from), (to, room, size, from))
INTERPOSE_STREAM(in, from, may_lack_line(from), char*, __fgets_unlocked_chk,
                 (char* to, size_t room, int size, FILE* from), (to, room, size, from))
INTERPOSE_STREAM(in, from, is_standard(next_getline) && may_lack_line(from), ssize_t, getline,
                 (char** to, size_t* size, FILE* from), (to, size, from))
INTERPOSE_STREAM(in, from, may_lack_line(from), ssize_t, getdelim,
                 (char** to, size_t* size, int end, FILE* from), (to, size, end, from))
INTERPOSE_STREAM(in, from, may_lack_line(from), ssize_t, __getdelim,
                 (char** to, size_t* size, int end, FILE* from), (to, size, end, from))
INTERPOSE_STREAM(in, from, lacks_input(from), int, getc, (FILE* from), (from))
INTERPOSE_STREAM(in, from, lacks_input(from), int, fgetc, (FILE* from), (from))
INTERPOSE_STREAM(in, from, lacks_input(from), int, getc_unlocked, (FILE* from), (from))
INTERPOSE_STREAM(in, from, lacks_input(from), int, fgetc_unlocked, (FILE* from), (from))
INTERPOSE_STREAM(in, stdin, lacks_input(stdin), int, getchar, (), ())
INTERPOSE_STREAM(in, from, true, int, __uflow, (FILE* from), (from))
INTERPOSE_STREAM(in, from, true, int, __underflow, (FILE* from), (from))

INTERPOSE_STREAM(out, to, lacks_room(to, size * count), size_t, fwrite,
                 (const void* from, size_t size, size_t count, FILE* to), (from, size, count, to))
INTERPOSE_STREAM(out, to, lacks_room(to, size * count), size_t, fwrite_unlocked,
                 (const void* from, size_t size, size_t count, FILE* to), (from, size, count, to))
INTERPOSE_STREAM(out, to, lacks_room(to, 256), int, fputs, (const char* text, FILE* to), (text, to))
INTERPOSE_STREAM(out, to, lacks_room(to, 256), int, fputs_unlocked, (const char* text, FILE* to), (text, to))
INTERPOSE_STREAM(out, stdout, lacks_room(stdout, 256), int, puts, (const char* text), (text))
INTERPOSE_STREAM(out, to, true, int, __overflow, (FILE* to, int byte), (to, byte))
INTERPOSE_STREAM(out, to, true, int, fflush, (FILE* to), (to))
INTERPOSE_STREAM(out, to, true, int, fflush_unlocked, (FILE* to), (to))
// NOLINTEND(bugprone-reserved-identifier)
// clang-format on

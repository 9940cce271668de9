#include "languages/python/frames.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include <sys/uio.h>

namespace tscope::languages::cpython {
namespace {

constexpr std::size_t offset_count = 20;

/// Which words of `_Py_DebugOffsets` hold our `offsets`. That changes with each minor version.
struct version {
  unsigned minor;
  std::array<std::uint8_t, offset_count> words;
};

constexpr std::array versions{
    version{13, {5, 8, 9, 21, 23, 25, 29, 30, 31, 33, 35, 37, 38, 39, 43, 65, 66, 68, 69, 70}},
    version{14, {5, 8, 9, 24, 26, 28, 32, 33, 34, 36, 40, 42, 43, 44, 48, 75, 76, 78, 79, 80}}};

template <std::size_t Size> void add_as_utf8(fixed_text<Size>& text, std::uint32_t letter) {
  constexpr std::array<std::uint32_t, 3> limits{0x80, 0x800, 0x10000};
  constexpr std::array<std::uint32_t, 4> leads{0, 0xc0, 0xe0, 0xf0};
  auto more = static_cast<unsigned>(std::ranges::upper_bound(limits, letter) - limits.begin());
  text << static_cast<char>(leads[more] | letter >> 6 * more);
  while (more-- != 0) text << static_cast<char>(0x80U | (letter >> 6 * more & 0x3fU));
}

/// Follows `co_linetable`, in which each entry starts with a byte that has the top bit.
class line_finder {
public:
  line_finder(std::int64_t first_line, std::uint64_t unit) : line(first_line), left_(unit + 1) {}

  /// False once the line is known.
  bool take(std::uint8_t byte) {
    constexpr unsigned one_line = 10;
    constexpr unsigned without_columns = 13;
    constexpr unsigned long_form = 14;
    if ((byte & 0x80U) != 0) {
      if (left_ == 0) return false;
      left_ -= std::min<std::uint64_t>((byte & 7U) + 1, left_);
      const unsigned form = byte >> 3U & 15U;
      if (form >= one_line && form < without_columns) line += form - one_line;
      is_in_step_ = form == without_columns || form == long_form;
      step_ = shift_ = 0;
    } else if (is_in_step_) {
      step_ |= (byte & 0x3fU) << shift_ % 32;
      shift_ += 6;
      is_in_step_ = (byte & 0x40U) != 0;
      if (!is_in_step_) line += (step_ & 1U) != 0 ? -std::int64_t{step_ / 2} : step_ / 2;
    }
    return true;
  }

  std::int64_t line;

private:
  std::uint64_t left_;
  bool is_in_step_ = false;
  std::uint32_t step_ = 0;
  std::uint32_t shift_ = 0;
};

} // namespace

bool interpreter::read(std::uint64_t address, void* into, std::size_t size) const {
  const iovec here{into, size};
  const iovec there{reinterpret_cast<void*>(address), size}; // NOLINT(performance-no-int-to-ptr)
  return process_vm_readv(process_, &here, 1, &there, 1, 0) == static_cast<ssize_t>(size);
}

std::uint64_t interpreter::word_at(std::uint64_t address) const {
  std::uint64_t word = 0;
  return read(address, &word, sizeof word) ? word : 0;
}

std::optional<interpreter> interpreter::at(pid_t process, std::uint64_t runtime) {
  interpreter found;
  found.process_ = process;
  found.runtime_ = runtime;
  std::array<std::uint64_t, 96> published{};
  if (!found.read(runtime, published.data(), sizeof published) ||
      std::memcmp(published.data(), "xdebugpy", 8) != 0 || published[1] >> 24U != 3)
    return std::nullopt;
  const auto* const its = std::ranges::find(versions, published[1] >> 16U & 0xffU, &version::minor);
  if (its == versions.end()) return std::nullopt;
  std::array<std::uint64_t, offset_count> values{};
  std::ranges::transform(its->words, values.begin(),
                         [&](std::uint8_t at) { return published[at]; });
  found.at_ = std::bit_cast<offsets>(values);
  const bool is_free_threaded = published[2] != 0;
  found.kind_shift_ = is_free_threaded && its->minor >= 14 ? 8 : 2;
  return found;
}

std::uint64_t interpreter::state_of(pid_t thread, std::uint64_t known) const {
  const auto is_it = [&](std::uint64_t state) {
    return word_at(state + at_.thread_id) == static_cast<std::uint64_t>(thread);
  };
  if (known != 0 && is_it(known)) return known;
  // A list that changes under us may have a loop.
  int left = 10'000;
  for (std::uint64_t each = word_at(runtime_ + at_.first_interpreter); each != 0 && left > 0;
       each = word_at(each + at_.next_interpreter), --left)
    for (std::uint64_t state = word_at(each + at_.first_thread); state != 0 && left > 0;
         state = word_at(state + at_.next_thread), --left)
      if (is_it(state)) return state;
  return 0;
}

std::uint64_t interpreter::innermost_frame_of(std::uint64_t state) const {
  return state != 0 ? word_at(state + at_.current_frame) : 0;
}

/// Both are interned, so each has its own hash after its length.
std::uint64_t interpreter::hash_of_texts(std::uint64_t code) const {
  const auto hash_at = [&](std::uint64_t member) {
    return word_at(word_at(code + member) + at_.text_length + 8);
  };
  return 3 * hash_at(at_.name) + hash_at(at_.file);
}

std::optional<running_frame> interpreter::frame_from(std::uint64_t address) const {
  constexpr char first_owner_in_c = 3;
  constexpr std::uint64_t tags = 3;
  std::array<char, 128> bytes{};
  if (std::max({at_.caller, at_.code, at_.instruction, at_.owner}) + 8 > bytes.size())
    return std::nullopt;
  const auto word = [&bytes](std::uint64_t offset) {
    std::uint64_t value = 0;
    std::memcpy(&value, &bytes[offset], sizeof value);
    return value;
  };
  for (int left = 4; left != 0 && address != 0 && read(address, bytes.data(), at_.owner + 1);
       --left, address = word(at_.caller))
    if (const std::uint64_t code = word(at_.code) & ~tags; bytes[at_.owner] < first_owner_in_c)
      return running_frame{code, word(at_.instruction), hash_of_texts(code), word(at_.caller)};
  return std::nullopt;
}

template <std::size_t Size>
bool interpreter::read_text(std::uint64_t object, fixed_text<Size>& into) const {
  const std::uint64_t state = word_at(object + at_.text_state) >> kind_shift_;
  const std::size_t width = state & 7U;
  const bool is_compact = (state & 8U) != 0;
  const bool is_ascii = (state & 16U) != 0;
  const std::uint64_t length = word_at(object + at_.text_length);
  std::array<char, Size> bytes{};
  if (!is_compact || !std::has_single_bit(width) || length == 0 || length > Size / width ||
      !read(object + at_.ascii + (is_ascii ? 0 : 16), bytes.data(), length * width))
    return false;
  for (std::size_t index = 0; index < length; ++index) {
    std::uint32_t letter = 0;
    std::memcpy(&letter, &bytes[index * width], width);
    add_as_utf8(into, letter % 0x110000);
  }
  return true;
}

std::uint32_t interpreter::line_of(const running_frame& frame) const {
  constexpr std::uint64_t longest = 1U << 20U;
  const auto first = static_cast<std::uint32_t>(word_at(frame.code + at_.first_line));
  const std::uint64_t unit = (frame.instruction - frame.code - at_.instructions) / 2;
  const std::uint64_t table = word_at(frame.code + at_.line_table);
  const std::uint64_t size = std::min(word_at(table + at_.bytes_size), longest);
  // A free-threaded interpreter may run a copy of the instructions, which is elsewhere.
  if (unit > 8 * size) return first;
  line_finder finder(first, unit);
  std::array<std::uint8_t, 512> bytes{};
  for (std::uint64_t done = 0; done < size; done += bytes.size()) {
    const std::size_t count = std::min(size - done, bytes.size());
    if (!read(table + at_.bytes + done, bytes.data(), count) ||
        !std::all_of(bytes.begin(), bytes.begin() + count,
                     [&](std::uint8_t each) { return finder.take(each); }))
      break;
  }
  return static_cast<std::uint32_t>(finder.line);
}

bool interpreter::describe(const running_frame& frame, frame_text& into) const {
  if (!read_text(word_at(frame.code + at_.name), into.function) ||
      !read_text(word_at(frame.code + at_.file), into.file))
    return false;
  into.line = line_of(frame);
  return true;
}

} // namespace tscope::languages::cpython

// The frames of CPython from 3.13 on, by the offsets that it publishes. Both the recorder and the
// hooks read them through the kernel, so a frame that goes meanwhile is only a wrong answer.
#pragma once

#include "support/fixed_text.hpp"

#include <cstdint>
#include <optional>

#include <sys/types.h>

namespace tscope::languages::cpython {

/// The site that hooks give its waits.
inline constexpr const char* name_of_gil = "the GIL";

inline bool is_of_library(std::string_view file) {
  return file.starts_with("<frozen") || file.find("/lib/python3") != std::string_view::npos;
}

struct running_frame {
  std::uint64_t code = 0;
  std::uint64_t instruction = 0;
  /// A hash of its name and its file, which tells it from other code that has had its address.
  std::uint64_t texts = 0;
  std::uint64_t caller = 0;

  auto operator<=>(const running_frame&) const = default;
};

struct frame_text {
  fixed_text<256> function;
  fixed_text<768> file;
  std::uint32_t line = 0;
};

class interpreter {
public:
  /// `runtime` is the address of `_PyRuntime`. Nothing for a version whose offsets we cannot read.
  static std::optional<interpreter> at(pid_t process, std::uint64_t runtime);

  /// The address of a thread's state, or 0. `known` is what that was before, or 0.
  [[nodiscard]] std::uint64_t state_of(pid_t thread, std::uint64_t known) const;
  [[nodiscard]] std::uint64_t innermost_frame_of(std::uint64_t state) const;
  /// The first at or outside that address that is Python's and not C's.
  [[nodiscard]] std::optional<running_frame> frame_from(std::uint64_t address) const;
  /// False if that is not what it seems.
  bool describe(const running_frame& frame, frame_text& into) const;

  void move_to(pid_t process) { process_ = process; }

private:
  /// Of their members, by structure.
  struct offsets {
    std::uint64_t first_interpreter, next_interpreter, first_thread;
    std::uint64_t next_thread, current_frame, thread_id;
    std::uint64_t caller, code, instruction, owner;
    std::uint64_t file, name, line_table, first_line, instructions;
    std::uint64_t bytes_size, bytes;
    std::uint64_t text_state, text_length, ascii;
  };

  bool read(std::uint64_t address, void* into, std::size_t size) const;
  [[nodiscard]] std::uint64_t word_at(std::uint64_t address) const;
  template <std::size_t Size> bool read_text(std::uint64_t object, fixed_text<Size>& into) const;
  [[nodiscard]] std::uint64_t hash_of_texts(std::uint64_t code) const;
  [[nodiscard]] std::uint32_t line_of(const running_frame& frame) const;

  pid_t process_ = 0;
  std::uint64_t runtime_ = 0;
  offsets at_{};
  /// Where a text's state has its kind.
  unsigned kind_shift_ = 0;
};

} // namespace tscope::languages::cpython

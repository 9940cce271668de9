// What the recorder knows of a language's runtime. Each has a file that fills in one `language`,
// and a place in the list in languages.cpp. The log gets only what follows from that.
#pragma once

#include "format/schema.hpp"
#include "symbols/module.hpp"

#include <initializer_list>

#include <sys/types.h>

namespace tscope::languages {

using symbols::source_frame;

enum class role : std::uint8_t {
  program,
  /// In the user's language, but not the user's.
  library,
  /// The runtime's own, which works for whoever called it.
  machinery,
  /// The same, but the frames of the script that it runs take its place.
  interpreter,
  /// The interpreter's loop. All that led to it has led to the script's innermost frame.
  evaluator,
  /// These two take in all that they call.
  collector,
  compiler
};

/// What a wait is for, if a function that starts so has led to it.
struct wait_rule {
  std::string_view function;
  /// `other_lock` or `idle`.
  eventlog::stop_detail means;
  /// For a lock, such as "a monitor".
  std::string_view name{};
  std::string_view remedy{};
};

struct language;

struct frame : source_frame {
  role is = role::program;
  const language* of = nullptr;
};

/// Reads the frames that an interpreter keeps in its own memory.
class script_reader {
public:
  virtual ~script_reader() = default;
  /// Innermost first, and empty if there are none. `thread` is its id in its own namespace.
  virtual std::vector<frame> frames_of(pid_t thread) = 0;
};

struct language {
  /// Whether the rest is for the code in that file.
  bool (*has_code_in)(symbols::module&);
  /// Puts a frame of that code in the user's terms.
  role (*describe)(source_frame&);
  /// The same for a name from a perf map. Nothing unless it has this runtime's form.
  std::optional<role> (*describe_generated)(source_frame&) = nullptr;
  std::span<const wait_rule> waits{};
  /// Follows "To get them,", where its generated or interpreted code has no names.
  std::string_view how_to_get_names{};
  /// Code of its own that has no unwind tables has frame pointers.
  bool has_frame_pointers = false;
  /// That of the code that it generates, if that has no frame pointers.
  unsigned size_of_generated_frame = 0;
  /// Null unless the file, which the process has loaded with that bias, is its interpreter.
  std::unique_ptr<script_reader> (*read_scripts)(pid_t process, Elf* file,
                                                 std::uint64_t bias) = nullptr;
};

extern const language go, haskell, java, node, python, rust;

} // namespace tscope::languages

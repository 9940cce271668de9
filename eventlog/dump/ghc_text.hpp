#pragma once

#include "reader/header.hpp"
#include "text/text_buffer.hpp"

namespace tscope::eventlog {

/// The output of `ghc-events show`, from the schema's templates.
class ghc_text {
public:
  ghc_text(const header& declared, text_buffer& out);

  void write_header();
  void write(const event& each);
  void write_end() { *out_ << '\n'; }

private:
  enum class style : std::uint8_t {
    plain,
    hex,
    stop,
    set,
    list,
    tag,
    plus_one,
    power,
    caf,
    breakdown,
    filters
  };

  /// Some fixed text, and then a field if there is one.
  struct step {
    std::string_view text;
    std::size_t field = max_fields;
    style form = style::plain;
    std::size_t only_with_field =
        0; ///< one more than the index of a field that the payload must have
  };

  struct recipe {
    std::vector<step> steps;
    std::size_t fields_needed = 0;
  };

  /// The end of a line that has no fields, as it was last written for the same kind and engine.
  struct known_line {
    std::uint32_t key = ~0U;
    short_text text;
  };

  static recipe compile(const event_type& type);
  void write_time(std::uint64_t time);
  void write_afresh(const event& each, known_line& known);
  void write_value(const event& each, const step& part, std::span<const field_value> values);
  void write_stop(const event& each);

  const header* declared_;
  text_buffer* out_;
  bool has_stack_sizes_;        ///< which only a ghc-events as new as the log prints
  std::vector<recipe> recipes_; ///< in the order of the header
  std::array<field_value, max_fields> values_;
  std::vector<known_line> known_lines_ = std::vector<known_line>(4096);
  /// The leading digits of the latest time.
  std::uint64_t millisecond_start_ = 0;
  short_text milliseconds_;
};

} // namespace tscope::eventlog

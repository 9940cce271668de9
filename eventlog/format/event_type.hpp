// The vocabulary that the table in schema.hpp is written in.
#pragma once

#include "format/traits.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>

namespace tscope::eventlog {

/// How a field is stored and what it means. Tools resolve, filter and renumber by the meaning.
enum class field_type : std::uint8_t {
  u8,
  u16,
  u32,
  u64,
  i64,
  context,     ///< u32
  engine,      ///< u16
  set,         ///< u32: a set of engines
  set_kind,    ///< u16
  evidence,    ///< u8: where a reason or a waker came from
  use,         ///< u8: what a sampled thread was doing
  status,      ///< u16: why a context stopped
  name,        ///< u32: the id of an interned string
  spark,       ///< u32: unique among the live sparks of the engine that created it
  identity,    ///< u64: a conjunction, future or task
  address,     ///< u64
  thread_id,   ///< u64: the kernel's
  cost_centre, ///< u32
  wide_engine, ///< u32
  // The types from here on make an event variable in size.
  text,           ///< to the end of the payload
  text_list,      ///< NUL-separated, to the end of the payload
  text_before_id, ///< all but the last four bytes
  zero_text,      ///< ends with NUL
  binary,         ///< to the end of the payload
  cost_centres,   ///< a u8 count, and a u32 for each
};

/// Bytes in a field, or 0 if that depends on its value.
constexpr std::size_t width_of(field_type type) {
  using enum field_type;
  switch (type) {
  case u8:
  case use:
  case evidence: return 1;
  case u16:
  case engine:
  case set_kind:
  case status: return 2;
  case u32:
  case context:
  case set:
  case name:
  case spark:
  case cost_centre:
  case wide_engine: return 4;
  case u64:
  case i64:
  case identity:
  case address:
  case thread_id: return 8;
  default: return 0;
  }
}

struct field {
  std::string_view name;
  field_type type{};
};

inline constexpr std::size_t max_fields = 10;

/// An event's id and time.
inline constexpr std::size_t event_prefix_size = 10;
/// The same, and the length that a variable-size event adds.
inline constexpr std::size_t variable_prefix_size = 12;
inline constexpr std::size_t max_payload_size = 0xffff;
/// The size that the header declares for a variable-size event.
inline constexpr std::uint16_t variable_size = 0xffff;
/// Stands in place of an event's id at the end of the log.
inline constexpr std::uint16_t end_of_log = 0xffff;
/// The engine of an event that belongs to the process as a whole.
inline constexpr std::uint16_t no_engine = 0xffff;

class event_type {
public:
  constexpr event_type(std::uint16_t id, std::string_view name, traits its_traits,
                       std::initializer_list<field> fields, std::string_view ghc_text = {})
      : id_(id), traits_(its_traits), name_(name), ghc_text_(ghc_text),
        field_count_(fields.size()) {
    std::ranges::copy(fields, fields_.begin());
  }

  [[nodiscard]] constexpr std::uint16_t id() const { return id_; }
  [[nodiscard]] constexpr std::string_view name() const { return name_; }
  [[nodiscard]] constexpr traits its_traits() const { return traits_; }
  /// What `ghc-events show` prints, or nothing if it does not know the event. `{field}` and
  /// `{field:style}` stand for values, and what is in `[]` shows only if the payload has its field.
  [[nodiscard]] constexpr std::string_view ghc_text() const { return ghc_text_; }
  [[nodiscard]] constexpr std::span<const field> fields() const {
    return {fields_.data(), field_count_};
  }

  [[nodiscard]] constexpr bool is_variable() const {
    return std::ranges::any_of(fields(),
                               [](const field& each) { return width_of(each.type) == 0; });
  }

  /// Bytes in the fields of fixed width that come before field `index`.
  [[nodiscard]] constexpr std::size_t offset_of(std::size_t index) const {
    std::size_t offset = 0;
    for (const field& each : fields().first(index)) offset += width_of(each.type);
    return offset;
  }

  [[nodiscard]] constexpr std::size_t fixed_payload_size() const { return offset_of(field_count_); }

  /// The position of the named field, or the number of fields if there is none.
  [[nodiscard]] constexpr std::size_t index_of(std::string_view field_name) const {
    return static_cast<std::size_t>(std::ranges::find(fields(), field_name, &field::name) -
                                    fields().begin());
  }

private:
  std::uint16_t id_;
  traits traits_;
  std::string_view name_;
  std::string_view ghc_text_;
  std::size_t field_count_;
  std::array<field, max_fields> fields_{};
};

/// A string literal as a template argument, so that a misspelt event or field does not compile.
template <std::size_t Size> struct literal {
  std::array<char, Size> letters{};
  // NOLINTNEXTLINE(modernize-avoid-c-arrays)
  consteval literal(const char (&text)[Size]) { std::ranges::copy(text, letters.begin()); }
  [[nodiscard]] constexpr std::string_view view() const { return {letters.data(), Size - 1}; }
};

} // namespace tscope::eventlog

// Turns events into bytes. Nothing here allocates or checks for room, so signal handlers can use
// it.
#pragma once

#include "format/big_endian.hpp"
#include "format/schema.hpp"

#include <utility>

namespace tscope::eventlog {

/// Bytes in these events together, apart from their text.
template <literal... Names>
inline constexpr std::size_t size_of =
    (((type_of<Names>.is_variable() ? variable_prefix_size : event_prefix_size) +
      type_of<Names>.fixed_payload_size()) +
     ...);

inline constexpr std::size_t block_marker_size = size_of<"block">;

inline constexpr std::string_view end_marker = "\xff\xff";

/// An event of a type that no header has. ghc-events reads on past the end marker, and stops here.
/// The tracer puts it in front of bytes that are not yet part of the log.
inline constexpr std::string_view reader_stop{"\0\x0d\0\0\0\0\0\0\0\0", event_prefix_size};

/// Stores a text field's bytes. Other kinds of text overload this, to be found by their type.
inline char* store_text(char* at, std::string_view text) {
  return std::ranges::copy(text, at).out;
}

template <field_type Type, class Value>
[[gnu::always_inline]] inline char* store_field(char* at, const Value& value) {
  if constexpr (width_of(Type) != 0) {
    return store<width_of(Type)>(at, value);
  } else {
    at = store_text(at, value);
    if constexpr (Type == field_type::zero_text) *at++ = '\0';
    return at;
  }
}

/// Writes an event's id and time, and returns their end.
template <literal Name>
[[gnu::always_inline]] inline char* encode_prefix(char* at, std::uint64_t time) {
  // Four bytes take one instruction less than two.
  store<4>(at, std::uint32_t{type_of<Name>.id()} << 16U);
  return store<8>(at + 2, time);
}

/// Writes one event at `at`, and returns its end. The payload must fit in `max_payload_size`.
template <literal Name, class... Values>
[[gnu::always_inline]] inline char* encode(char* at, std::uint64_t time, const Values&... values) {
  static_assert(sizeof...(Values) == type_of<Name>.fields().size());
  constexpr bool is_variable = type_of<Name>.is_variable();
  char* const after_time = encode_prefix<Name>(at, time);
  at = after_time + (is_variable ? 2 : 0);
  [&]<std::size_t... Index>(std::index_sequence<Index...>) __attribute__((always_inline)) {
    ((at = store_field<type_of<Name>.fields()[Index].type>(at, values)), ...);
  }(std::index_sequence_for<Values...>{});
  if constexpr (is_variable) store<2>(after_time, at - after_time - 2);
  return at;
}

/// Writes the marker of a block that has `body_size` bytes of events.
inline char* encode_block_marker(char* at, std::uint16_t engine, std::uint64_t start_time,
                                 std::uint64_t end_time, std::size_t body_size) {
  return encode<"block">(at, start_time, body_size + block_marker_size, end_time, engine);
}

/// One entry of a log's header.
struct declaration {
  std::uint16_t id;
  std::uint16_t payload_size; ///< or `variable_size`
  std::string_view description;
  std::string_view extra;
};

constexpr declaration declaration_of(const event_type& type) {
  const auto size = static_cast<std::uint16_t>(type.fixed_payload_size());
  return {type.id(), type.is_variable() ? variable_size : size, type.name(), {}};
}

/// The declarations in the header of tscope's own logs.
std::span<const declaration> own_declarations();

std::size_t header_size(std::span<const declaration> declarations);

/// Writes all that comes before a log's first event.
char* encode_header(char* at, std::span<const declaration> declarations);

} // namespace tscope::eventlog

// An event as the reader gives it, and access to its fields.
#pragma once

#include "format/big_endian.hpp"
#include "format/schema.hpp"

#include <tuple>

namespace tscope::eventlog {

/// The `kind` of an event that the schema does not describe.
inline constexpr std::uint16_t unknown_kind = 0xffff;

struct event {
  std::uint64_t time = 0;
  std::uint64_t offset = 0; ///< of its first byte in the log
  const char* data = "";    ///< its payload, which lasts until the next event is read
  std::uint16_t size = 0;
  std::uint16_t id = 0;   ///< as the log numbers it
  std::uint16_t kind = 0; ///< as the schema does
  std::uint16_t engine = no_engine;

  [[nodiscard]] std::string_view payload() const { return {data, size}; }
};

/// A numeric field with no text before it. Where an older writer's payload ends sooner, it is 0.
template <literal Name, literal Field> auto get(const event& source) {
  constexpr std::size_t index = type_of<Name>.index_of(Field.view());
  constexpr std::size_t offset = type_of<Name>.offset_of(index);
  constexpr std::size_t width = width_of(type_of<Name>.fields()[index].type);
  return offset + width <= source.size ? load<width>(source.data + offset)
                                       : unsigned_of_width<width>{0};
}

struct field_value {
  const field* declared = nullptr;
  std::uint64_t number = 0;
  std::string_view bytes; ///< of text without its NUL, a list without its count, or a number
};

/// Calls `visit(field_value)` for each field that the payload holds whole.
template <class Visit>
void for_each_field(const event_type& type, std::string_view payload, Visit visit) {
  for (const field& each : type.fields()) {
    field_value value{&each, 0, payload};
    std::size_t size = width_of(each.type);
    if (size > payload.size()) return;
    switch (size) {
    case 1: value.number = load<1>(payload.data()); break;
    case 2: value.number = load<2>(payload.data()); break;
    case 4: value.number = load<4>(payload.data()); break;
    case 8: value.number = load<8>(payload.data()); break;
    default: size = payload.size();
    }
    if (each.type == field_type::text_before_id) size -= std::min<std::size_t>(size, 4);
    if (each.type == field_type::cost_centres) {
      if (payload.empty() || payload.size() <= 4 * std::size_t{load<1>(payload.data())}) return;
      size = 4 * std::size_t{load<1>(payload.data())};
      payload.remove_prefix(1);
    }
    if (each.type == field_type::zero_text) {
      if (payload.empty()) return;
      size = std::min(payload.find('\0'), size);
    }
    value.bytes = payload.substr(0, size);
    payload.remove_prefix(
        std::min(size + (each.type == field_type::zero_text ? 1 : 0), payload.size()));
    visit(value);
  }
}

/// Any field, found by walking the payload. It is empty if the payload lacks it.
template <literal Name, literal Field> field_value value_of(const event& source) {
  static_assert(type_of<Name>.index_of(Field.view()) < type_of<Name>.fields().size());
  const field* wanted = &type_of<Name>.fields()[type_of<Name>.index_of(Field.view())];
  field_value found;
  for_each_field(type_of<Name>, source.payload(), [&](const field_value& value) {
    if (value.declared == wanted) found = value;
  });
  return found;
}

/// It converts to the type of whatever it initialises.
struct any_field {
  field_value value;

  template <class Number>
    requires std::is_integral_v<Number> || std::is_enum_v<Number>
  operator Number() const {
    return static_cast<Number>(value.number);
  }
  operator std::string_view() const { return value.bytes; }
};

/// An aggregate whose members are the event's fields, in order. Those that it lacks are 0.
template <class Record, literal Name> Record from_fields(const event& source) {
  std::array<any_field, type_of<Name>.fields().size()> values{};
  std::size_t count = 0;
  for_each_field(type_of<Name>, source.payload(),
                 [&](const field_value& value) { values[count++] = {value}; });
  return std::apply([](const auto&... each) { return Record{each...}; }, values);
}

} // namespace tscope::eventlog

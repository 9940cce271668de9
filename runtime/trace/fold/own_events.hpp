// Reading events as an engine of this very build has written them.
#pragma once

#include "format/encoder.hpp"
#include "format/kinds.hpp"

namespace tscope::trace {

inline std::uint16_t id_at(const char* event) {
  return eventlog::load<2>(event);
}

inline std::uint64_t time_at(const char* event) {
  return eventlog::load<8>(event + 2);
}

template <eventlog::literal Name, eventlog::literal Field> auto field_at(const char* event) {
  constexpr std::size_t index = eventlog::type_of<Name>.index_of(Field.view());
  constexpr std::size_t offset = eventlog::type_of<Name>.offset_of(index);
  constexpr std::size_t width = width_of(eventlog::type_of<Name>.fields()[index].type);
  return eventlog::load<width>(event + eventlog::event_prefix_size + offset);
}

/// Whether a call that began with `first` goes on at `event`, with one of this name.
template <eventlog::literal Name>
bool follows(const char* first, const char* event, const char* end) {
  return event != end && id_at(event) == eventlog::id_of(Name.view()) &&
         time_at(event) == time_at(first);
}

inline constexpr auto payload_sizes = [] {
  std::array<std::uint16_t, eventlog::kind_count + 1> by_id{};
  for (const eventlog::event_type& type : eventlog::schema::written)
    by_id[type.id()] = eventlog::declaration_of(type).payload_size;
  return by_id;
}();

inline std::size_t size_at(const char* event) {
  const std::uint16_t size = payload_sizes[eventlog::index_of_kind(id_at(event))];
  return size != eventlog::variable_size
             ? eventlog::event_prefix_size + size
             : eventlog::variable_prefix_size +
                   eventlog::load<2>(event + eventlog::event_prefix_size);
}

} // namespace tscope::trace

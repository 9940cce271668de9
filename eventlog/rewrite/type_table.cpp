#include "rewrite/type_table.hpp"

#include "format/kinds.hpp"

#include <fmt/format.h>

namespace tscope::eventlog {
namespace {

/// Ids from here on are for events that have to move.
constexpr std::uint16_t first_spare_id = 2000;

declared_type as_written(const header& input, const declared_type& type) {
  declared_type written = type;
  written.payload_size = input.shape_of(type.id).payload_size;
  return written;
}

bool is_in_schema(std::uint16_t id) {
  return std::ranges::any_of(schema::all, [id](const auto table) {
    return std::ranges::find(table, id, &event_type::id) != table.end();
  });
}

} // namespace

type_table::type_table(const header& input) {
  for (const declared_type& type : input.types()) by_id_[type.id] = as_written(input, type);
}

type_table type_table::for_mending(const dialect& input) {
  type_table types(input.declared());
  types.add_made_up_types();
  if (!input.may_have_old_stops()) types.use_todays_stops();
  return types;
}

std::map<std::uint16_t, std::uint16_t> type_table::unite(const header& input) {
  std::map<std::uint16_t, std::uint16_t> new_ids;
  for (const declared_type& type : input.types()) {
    // Of two with one id, readers take the last.
    if (&type != &input.type_for(type.id)) continue;
    const declared_type written = as_written(input, type);
    new_ids[type.id] = type.schema != nullptr ? unite_known(written) : unite_unknown(written);
  }
  return new_ids;
}

/// Payloads only grow, so the shorter one can be padded with zeros.
std::uint16_t type_table::unite_known(const declared_type& type) {
  const std::uint16_t id = type.schema->id();
  if (!by_id_.contains(id)) add(id, type);
  declared_type& united = by_id_[id];
  const std::size_t known_size = type.schema->fixed_payload_size();
  const bool both_grew = type.payload_size > known_size && united.payload_size > known_size;
  if (united.schema != type.schema || (both_grew && united.payload_size != type.payload_size))
    throw std::runtime_error(fmt::format(
        "its event {} ({}) has {} bytes, and an earlier input's has {} in another layout", id,
        type.schema->name(), type.payload_size, united.payload_size));
  united.payload_size = std::max(united.payload_size, type.payload_size);
  return id;
}

std::uint16_t type_table::unite_unknown(const declared_type& type) {
  const auto is_same = [&](const declared_type& other) {
    return other.schema == nullptr && other.description == type.description &&
           other.payload_size == type.payload_size;
  };
  if (const auto found = by_id_.find(type.id); found != by_id_.end() && is_same(found->second))
    return type.id;
  const std::uint16_t id = by_id_.contains(type.id) || is_in_schema(type.id) ? free_id() : type.id;
  add(id, type);
  return id;
}

void type_table::add_made_up_types() {
  // Markers are written afresh, at the one size that there is.
  by_id_.erase(id_of("block"));
  for (const std::string_view name :
       {"block", "context_create", "context_run", "context_stop", "context_label", "gc_begin",
        "gc_end", "runtime_message", "excerpt", "overview"})
    add_if_missing(*find_type(name));
  if (by_id_.contains(id_of("context_for_sparks"))) add_if_missing(type_of<"spark_run">);

  // A damaged header may leave no room for a context's number, or for a stop's status.
  for (auto& [id, type] : by_id_) {
    if (type.schema == nullptr || type.schema->is_variable()) continue;
    const std::uint16_t kind = type.schema->id();
    if (kind == id_of("context_stop"))
      type.payload_size = std::max<std::uint16_t>(type.payload_size, 6);
    else if (names_a_context(kind))
      type.payload_size = std::max<std::uint16_t>(type.payload_size, 4);
  }
}

void type_table::add_if_missing(const event_type& type) {
  if (std::ranges::any_of(by_id_, [&](const auto& each) {
        return each.second.schema != nullptr && each.second.schema->id() == type.id();
      }))
    return;
  const bool is_taken = by_id_.contains(type.id());
  // Readers know only our own events by name.
  if (is_taken && type.id() < first_own_id) return;
  add(is_taken ? free_id() : type.id(), {.payload_size = declaration_of(type).payload_size,
                                         .description = std::string(type.name()),
                                         .extra = {},
                                         .schema = &type});
}

void type_table::add_types_of_merging() {
  add_made_up_types();
  use_todays_stops();
  for (const std::string_view name : {"set_create", "set_join"}) add_if_missing(*find_type(name));
}

void type_table::use_todays_stops() {
  for (const std::string_view name : {"marker", "not_ghc_7_8_2", "context_stop"})
    add_if_missing(*find_type(name));
  std::uint16_t& size = by_id_[id_of("context_stop")].payload_size;
  size = std::max(size, declaration_of(type_of<"context_stop">).payload_size);
}

std::uint16_t type_table::free_id() const {
  for (std::uint16_t id = first_spare_id; id != end_of_log; ++id)
    if (!by_id_.contains(id)) return id;
  throw std::runtime_error("there are too many kinds of event");
}

void type_table::add(std::uint16_t id, declared_type type) {
  type.id = id;
  by_id_[id] = std::move(type);
}

std::string type_table::header_bytes() const {
  std::vector<declaration> declarations;
  declarations.reserve(by_id_.size());
  for (const auto& [id, type] : by_id_)
    declarations.push_back({id, type.payload_size, type.description, type.extra});
  std::string bytes(header_size(declarations), '\0');
  encode_header(bytes.data(), declarations);
  return bytes;
}

} // namespace tscope::eventlog

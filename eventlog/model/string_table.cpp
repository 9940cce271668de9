#include "model/string_table.hpp"

#include "model/marked_scopes.hpp"

namespace tscope::eventlog {

std::optional<defined_name> name_defined_by(const event& each) {
  if (each.kind == id_of("string"))
    return defined_name{static_cast<std::uint32_t>(value_of<"string", "id">(each).number),
                        value_of<"string", "text">(each).bytes};
  const auto mark = each.kind == id_of("message") ? scope_mark_in(each.payload()) : std::nullopt;
  if (!mark || !mark->is_start) return std::nullopt;
  return defined_name{mark->site(), mark->name};
}

void string_table::add(const event& definition) {
  constexpr std::size_t max_memory = std::size_t{16} << 20U;
  constexpr std::size_t entry_overhead = 96;
  const std::optional<defined_name> name = name_defined_by(definition);
  if (!name || memory_ + name->text.size() > max_memory) return;
  std::string& known = by_id_[name->id];
  if (known == name->text) return;
  memory_ += name->text.size() + entry_overhead;
  known = name->text;
}

const std::string* string_table::find(std::uint64_t id) const {
  const auto found = by_id_.find(id);
  return found != by_id_.end() ? &found->second : nullptr;
}

} // namespace tscope::eventlog

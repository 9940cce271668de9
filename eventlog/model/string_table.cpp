#include "model/string_table.hpp"

namespace tscope::eventlog {

void string_table::add(const event& definition) {
  constexpr std::size_t max_memory = std::size_t{16} << 20U;
  constexpr std::size_t entry_overhead = 96;
  const std::string_view text = value_of<"string", "text">(definition).bytes;
  if (memory_ + text.size() > max_memory) return;
  memory_ += text.size() + entry_overhead;
  by_id_[value_of<"string", "id">(definition).number] = text;
}

const std::string* string_table::find(std::uint64_t id) const {
  const auto found = by_id_.find(id);
  return found != by_id_.end() ? &found->second : nullptr;
}

} // namespace tscope::eventlog

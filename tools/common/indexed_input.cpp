// Apart, so that only the commands which use an index are built with it.
#include "common/log_input.hpp"
#include "index/log_index.hpp"

namespace tscope::tools {

eventlog::time_order* log_input::sort_by_index(eventlog::time_window asked) try {
  const auto known = asked.from != 0 ? eventlog::index::log_index::find(path_) : nullptr;
  if (known == nullptr || !known->has().faults.empty()) return nullptr;
  const eventlog::time_window window = asked.in_log_ending(known->has().facts.end_time);
  if (window.from >= window.to) return nullptr;
  auto wanted = known->whole_part(known->snapshot_for(window.from), window.to);
  facts_.emplace(declared(), known->has().facts);
  return &sorted_.emplace(scanner(), std::move(wanted));
} catch (const eventlog::timeline::damaged&) {
  return nullptr;
}

} // namespace tscope::tools

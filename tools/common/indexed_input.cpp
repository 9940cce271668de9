// Apart, so that only the commands which use an index are built with it.
#include "common/log_input.hpp"
#include "index/log_index.hpp"

namespace tscope::tools {

eventlog::time_order* log_input::sort_by_index(const window_request& asked) try {
  const auto known = asked.times.from != 0 && !asked.has_markers()
                         ? eventlog::index::log_index::find(path_)
                         : nullptr;
  if (known == nullptr || !known->has().faults.empty()) return nullptr;
  const eventlog::time_window window = asked.times.in_log_ending(known->has().facts.end_time);
  if (window.from >= window.to) return nullptr;
  // The end of a hold may come long after the window.
  auto wanted = known->whole_part(known->snapshot_for(window.from), eventlog::time_window::no_end);
  facts_.emplace(declared(), known->has().facts);
  return &sorted_.emplace(scanner(), std::move(wanted));
} catch (const eventlog::timeline::damaged&) {
  return nullptr;
}

} // namespace tscope::tools

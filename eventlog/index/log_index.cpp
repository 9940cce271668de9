#include "index/log_index.hpp"

#include "index/cache.hpp"
#include "index/live_state.hpp"

namespace tscope::eventlog::index {

log_index::log_index(std::unique_ptr<index_file> file)
    : file_(std::move(file)), contents_(file_->read<contents>(file_->place_of_contents())),
      segments_(file_->read<decltype(segments_)>(contents_.segments)) {}

std::unique_ptr<log_index> log_index::find(const std::string& log) try {
  const std::optional<std::string> identity = identity_of(log);
  std::unique_ptr<index_file> file = identity ? open_cached(log) : nullptr;
  // It comes first in every version's contents.
  if (file == nullptr || file->read<std::string>(file->place_of_contents()) != identity)
    return nullptr;
  return std::make_unique<log_index>(std::move(file));
} catch (const timeline::damaged&) {
  return nullptr;
}

std::size_t log_index::snapshot_for(std::uint64_t time) const {
  const auto later = std::ranges::upper_bound(contents_.snapshots, time, {}, &snapshot_entry::time);
  return static_cast<std::size_t>(later - contents_.snapshots.begin()) - 1;
}

time_window log_index::interval(std::size_t snapshot) const {
  const std::vector<snapshot_entry>& all = contents_.snapshots;
  return {all[snapshot].time,
          snapshot + 1 < all.size() ? all[snapshot + 1].time : contents_.window.to + 1};
}

std::uint64_t log_index::events_in_interval(std::size_t snapshot) const {
  const std::vector<snapshot_entry>& all = contents_.snapshots;
  return (snapshot + 1 < all.size() ? all[snapshot + 1].events_before : contents_.facts.events) -
         all[snapshot].events_before;
}

time_order::part log_index::events_in(time_window window) const {
  return {.segments = segments_, .from = window.from, .to = window.to};
}

time_order::part log_index::whole_part(std::size_t snapshot, std::uint64_t to) const {
  const snapshot_entry& entry = contents_.snapshots[snapshot];
  time_order::part wanted = events_in({entry.time, to});
  if (snapshot == 0) return wanted;
  wanted.has_definitions = true;
  const std::string alive = file_->read<index::snapshot>(entry.place).alive;
  wanted.add_before(index::events_in(alive, entry.time - 1));
  return wanted;
}

void log_index::restore(timeline::slicer& fresh, std::size_t snapshot) const {
  if (snapshot == 0) return;
  const snapshot_entry& entry = contents_.snapshots[snapshot];
  const auto state = file_->read<index::snapshot>(entry.place);
  fresh.restore(index::events_in(state.alive, entry.time - 1), state.bars);
}

} // namespace tscope::eventlog::index

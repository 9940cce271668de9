// A finished index. Any thread may use it, and each member may throw `damaged`.
#pragma once

#include "index/contents.hpp"
#include "timeline/slices/slicer.hpp"

namespace tscope::eventlog::index {

class log_index {
public:
  explicit log_index(std::unique_ptr<index_file> file);

  /// Null unless the cache has one for the log as it is now.
  static std::unique_ptr<log_index> find(const std::string& log);

  [[nodiscard]] const index_file& file() const { return *file_; }
  [[nodiscard]] const contents& has() const { return contents_; }

  /// The number of the last snapshot that is no later.
  [[nodiscard]] std::size_t snapshot_for(std::uint64_t time) const;
  /// From that snapshot to the next, and the events in that time.
  [[nodiscard]] time_window interval(std::size_t snapshot) const;
  [[nodiscard]] std::uint64_t events_in_interval(std::size_t snapshot) const;

  /// For any reader: the definitions, what is alive at the snapshot, and the events from there on.
  [[nodiscard]] time_order::part whole_part(std::size_t snapshot, std::uint64_t to) const;
  /// Only the events.
  [[nodiscard]] time_order::part events_in(time_window window) const;
  void restore(timeline::slicer& fresh, std::size_t snapshot) const;

private:
  std::unique_ptr<index_file> file_;
  contents contents_;
  std::vector<time_order::known_segment> segments_;
};

} // namespace tscope::eventlog::index

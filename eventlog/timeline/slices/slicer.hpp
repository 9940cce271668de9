// Cuts a run into slices. Its state can be saved at any event, and taken up again from there.
#pragma once

#include "model/log_facts.hpp"
#include "timeline/slices/slice.hpp"

#include <memory>

namespace tscope::eventlog::timeline {

class slicer {
public:
  /// Whatever came before `start` is taken to happen then. Both references must outlive it.
  slicer(const log_facts& facts, std::uint64_t start, slice_sink& sink);
  slicer(const slicer&) = delete;
  slicer& operator=(const slicer&) = delete;
  ~slicer();

  /// For every event, in time order.
  void add(const event& each);
  /// Gives the sink all that is open, as ending at `time`.
  void finish(std::uint64_t time);

  [[nodiscard]] std::string save() const;
  /// For a new tracker: `alive` are the events of a `live_state` of the same moment.
  void restore(std::span<const event> alive, std::string_view saved);

  /// Null if that line has none.
  [[nodiscard]] const slice* open_slice(std::uint16_t engine, std::size_t depth) const;
  /// Of all engines, from the start.
  [[nodiscard]] activity_times times_until(std::uint64_t time) const;
  /// By engine, the most lines of scopes that it has needed.
  [[nodiscard]] const std::vector<std::uint8_t>& depths() const;

private:
  class observer;
  std::unique_ptr<observer> observer_;
};

} // namespace tscope::eventlog::timeline

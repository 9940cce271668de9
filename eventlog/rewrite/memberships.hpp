#pragma once

#include "model/event_filter.hpp"
#include "rewrite/event_sink.hpp"

#include <map>
#include <set>

namespace tscope::eventlog {

/// The mender's part for things that one event opens and another closes: engines, their places in
/// sets, and OS threads. Those alive at the window's start are opened there.
class memberships {
public:
  memberships(const number_set& engines, event_sink& out) : engines_(&engines), out_(&out) {}

  void add(const event& each, bool is_window_open, bool is_shown);
  void open_window(std::uint64_t time);

  /// The kind of the opening event, and what it opens.
  using key = std::pair<std::uint16_t, std::uint64_t>;
  static key key_of(const event& each);

private:
  [[nodiscard]] bool is_of_chosen_engine(const event& opening) const;

  const number_set* engines_;
  event_sink* out_;
  std::map<key, kept_event> open_;
  std::set<std::uint64_t> live_threads_;
};

} // namespace tscope::eventlog

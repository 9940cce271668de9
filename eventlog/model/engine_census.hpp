// Tells a log's real engines from numbers that damage has made.
#pragma once

#include "reader/event.hpp"

#include <set>

namespace tscope::eventlog {

class engine_census {
public:
  void add_owner_of_block(std::uint16_t engine) { owners_.insert(engine); }

  /// For events that are a `membership`, or of the `process`.
  void add(const event& each) {
    if (each.kind == id_of("engine_create")) declared_.insert(get<"engine_create", "number">(each));
    if (each.kind == id_of("set_join")) declared_.insert(get<"set_join", "member">(each));
    if (each.kind == id_of("startup")) at_start_ = get<"startup", "engines">(each);
  }

  /// One more than the highest number that has events, and that the log also declares or is near
  /// to such a one. Any above are wild.
  [[nodiscard]] unsigned sound_engines() const {
    // A log that is cut may have lost its declarations.
    const unsigned widest_gap = declared_.empty() && at_start_ == 0 ? 1024 : 16;
    unsigned sound = 0;
    for (const std::uint16_t engine : owners_)
      if (declared_.contains(engine) || engine < at_start_ || engine < sound + widest_gap)
        sound = engine + 1U;
    return sound;
  }

  [[nodiscard]] unsigned owners_from(unsigned first) const {
    return static_cast<unsigned>(
        std::ranges::count_if(owners_, [first](unsigned each) { return each >= first; }));
  }

private:
  std::set<std::uint16_t> owners_;
  std::set<std::uint16_t> declared_;
  unsigned at_start_ = 0;
};

} // namespace tscope::eventlog

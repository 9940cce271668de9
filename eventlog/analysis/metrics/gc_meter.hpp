#pragma once

#include "analysis/sites/sites.hpp"

#include <utility>

namespace tscope::eventlog {

struct gc_figures {
  moments pauses;
  longest_stretch longest;
  std::uint64_t bytes_copied = 0;
};

/// A collection lasts as long as its leader's part in it, as in GHC's own statistics. In a log that
/// names no leaders, it lasts while any engine collects.
class gc_meter {
public:
  gc_meter(unsigned engines, bool has_leaders) : engines_(engines), has_leaders_(has_leaders) {}

  void begin(std::uint16_t engine, std::uint64_t now) {
    if (engines_[engine].is_collecting) return;
    engines_[engine] = {.part = {now, now}, .is_collecting = true};
    if (collecting_++ == 0) first_begin_ = now;
  }

  void end(std::uint16_t engine, std::uint64_t now) {
    collector& self = engines_[engine];
    if (!std::exchange(self.is_collecting, false)) return;
    self.part.to = now;
    if (--collecting_ == 0 && !has_leaders_) add_pause({first_begin_, now});
    if (self.leads) add_pause(self.part);
  }

  /// GHC stamps the end of a collection earlier than its statistics.
  void lead(const event& statistics) {
    figures_.bytes_copied += get<"gc_stats", "copied">(statistics);
    collector& self = engines_[statistics.engine];
    if (!std::exchange(self.leads, true) && !self.is_collecting) add_pause(self.part);
  }

  void forget_counts() { figures_ = {}; }

  gc_figures finish(std::uint64_t now) {
    for (std::size_t engine = 0; engine < engines_.size(); ++engine) {
      // Its statistics may be past the end.
      collector& self = engines_[engine];
      self.leads = self.leads || (has_leaders_ && self.is_collecting && collecting_ == 1);
      end(static_cast<std::uint16_t>(engine), now);
    }
    return figures_;
  }

private:
  struct collector {
    time_window part{0, 0};
    bool is_collecting = false;
    bool leads = false;
  };

  void add_pause(time_window pause) {
    figures_.pauses.add(pause.to - pause.from);
    figures_.longest.offer(pause.from, pause.to);
  }

  std::vector<collector> engines_;
  bool has_leaders_;
  unsigned collecting_ = 0;
  std::uint64_t first_begin_ = 0;
  gc_figures figures_;
};

} // namespace tscope::eventlog

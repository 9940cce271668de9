#pragma once

#include "analysis/sites/sites.hpp"
#include "model/run_states.hpp"

namespace tscope::eventlog {

struct gc_figures {
  moments pauses;
  longest_stretch longest;
  std::uint64_t bytes_copied = 0;
  std::uint64_t bytes_allocated = 0;
};

/// A collection lasts as long as its leader's part in it, as in GHC's own statistics. In a log that
/// names no leaders, it lasts while any engine collects.
class gc_meter {
public:
  gc_meter(unsigned engines, bool has_leaders) : engines_(engines), has_leaders_(has_leaders) {}

  void on(instant at, gc_began /*began*/) {
    collector& self = engines_[at.engine];
    if (self.is_collecting) return;
    self.part = {at.time, at.time};
    self.is_collecting = true;
    self.leads = false;
    if (collecting_++ == 0) first_begin_ = at.time;
  }

  void on(instant at, gc_ended /*ended*/) { end(engines_[at.engine], at.time); }

  /// GHC stamps the end of a collection earlier than its statistics.
  void on(instant at, gc_reported report) {
    figures_.bytes_copied += report.bytes_copied;
    collector& self = engines_[at.engine];
    if (!self.leads && !self.is_collecting) add_pause(self.part);
    self.leads = true;
  }

  /// The engine's total since the start.
  void note_allocated(std::uint16_t engine, std::uint64_t bytes) {
    engines_[engine].allocated = bytes;
  }

  void forget_counts() {
    figures_ = {};
    for (collector& each : engines_) each.allocated_before = each.allocated;
  }

  gc_figures finish(std::uint64_t now) {
    for (collector& each : engines_) {
      // Its statistics may be past the end.
      each.leads = each.leads || (has_leaders_ && each.is_collecting && collecting_ == 1);
      end(each, now);
      figures_.bytes_allocated += each.allocated - std::min(each.allocated_before, each.allocated);
    }
    return figures_;
  }

private:
  struct collector {
    time_window part{0, 0};
    bool is_collecting = false;
    bool leads = false;
    std::uint64_t allocated = 0;
    std::uint64_t allocated_before = 0;
  };

  void end(collector& self, std::uint64_t now) {
    if (!self.is_collecting) return;
    self.is_collecting = false;
    self.part.to = now;
    if (--collecting_ == 0 && !has_leaders_) add_pause({first_begin_, now});
    if (self.leads) add_pause(self.part);
  }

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

// What the events just before a sample say of it.
#pragma once

#include "reader/event.hpp"

#include <string>
#include <utility>

namespace tscope::eventlog {

struct sample_marks {
  bool is_in_kernel = false;
  std::uint64_t held_lock = 0;
  sample_use use = sample_use::none;
  std::uint64_t place = 0;
  std::uint8_t size = 0;
  storage_kind storage = storage_kind::none;
  std::string variable{};
};

class sample_marker {
public:
  /// For events in time order. False if it is no mark.
  bool add(const event& each) {
    switch (each.kind) {
    case id_of("kernel_sample"):
      marks_for(get<"kernel_sample", "on">(each), each.time).is_in_kernel = true;
      return true;
    case id_of("lock_sample"):
      marks_for(get<"lock_sample", "on">(each), each.time).held_lock =
          get<"lock_sample", "lock">(each);
      return true;
    case id_of("sample_use"):
      add_use(each, marks_for(get<"sample_use", "on">(each), each.time));
      return true;
    default: return false;
    }
  }

  const sample_marks& of(const event& sample) {
    return marks_for(get<"time_sample", "on">(sample), sample.time);
  }

private:
  static void add_use(const event& each, sample_marks& marks) {
    marks.use = static_cast<sample_use>(get<"sample_use", "use">(each));
    marks.place = get<"sample_use", "place">(each);
    marks.size = get<"sample_use", "size">(each);
    marks.storage = static_cast<storage_kind>(get<"sample_use", "storage">(each));
    marks.variable = value_of<"sample_use", "variable">(each).bytes;
  }

  /// A recorder that learns of a lock later puts that a nanosecond before the sample.
  sample_marks& marks_for(std::uint64_t engine, std::uint64_t time) {
    if (std::exchange(engine_, engine) != engine || time - time_ > 1) marks_ = {};
    time_ = time;
    return marks_;
  }

  std::uint64_t engine_ = 0;
  std::uint64_t time_ = 0;
  sample_marks marks_;
};

} // namespace tscope::eventlog

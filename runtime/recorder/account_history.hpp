// A flight recorder's readings of the accounts. Each is whole by itself, so old ones are thinned
// and never all dropped: a quiet ring can reach back for days.
#pragma once

#include "trace/fold/own_events.hpp"

#include <deque>
#include <string>

namespace tscope::recorder {

class account_history {
public:
  void add(std::string_view events, std::uint64_t now) {
    reading fresh{now, {}};
    for (; !events.empty(); events.remove_prefix(trace::size_at(events.data()))) {
      const bool is_account =
          eventlog::traits_of(trace::id_at(events.data())).is(eventlog::role::account);
      (is_account ? fresh.events : lasting_) += events.substr(0, trace::size_at(events.data()));
    }
    if (fresh.events.empty()) return;
    size_ += fresh.events.size();
    readings_.push_back(std::move(fresh));
    if (size_ > most_bytes) thin_older_half();
  }

  /// Calls `visit(events)` for what a log from that time on needs.
  template <class Visit> void since(std::uint64_t time, Visit visit) const {
    visit(lasting_);
    for (std::size_t index = 0; index < readings_.size(); ++index)
      if (index + 1 == readings_.size() || readings_[index + 1].time >= time)
        visit(readings_[index].events);
  }

private:
  static constexpr std::size_t most_bytes = std::size_t{8} << 20U;

  struct reading {
    std::uint64_t time;
    std::string events;
  };

  void thin_older_half() {
    for (std::size_t index = 1; index <= readings_.size() / 2 && index + 1 < readings_.size();
         index += 2)
      size_ -= std::exchange(readings_[index].events, {}).size();
    std::erase_if(readings_, [](const reading& each) { return each.events.empty(); });
  }

  std::string lasting_;
  std::deque<reading> readings_;
  std::size_t size_ = 0;
};

} // namespace tscope::recorder

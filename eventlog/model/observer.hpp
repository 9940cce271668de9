// An observer has a public `on` for each kind of change that it cares about. The others cost it
// nothing.
#pragma once

#include <tuple>

namespace tscope::eventlog {

/// Says whether the observer cares.
template <class Observer, class... Change>
[[gnu::always_inline]] inline bool notify(Observer& observer, const Change&... change) {
  if constexpr (requires { observer.on(change...); }) {
    observer.on(change...);
    return true;
  } else {
    return false;
  }
}

/// Several observers as one. They are told in this order.
template <class... Each> class observers {
public:
  explicit observers(Each&... each) : each_(&each...) {}

  template <class... Change> [[gnu::always_inline]] void on(const Change&... change) {
    (notify(*std::get<Each*>(each_), change...), ...);
  }

private:
  std::tuple<Each*...> each_;
};

} // namespace tscope::eventlog

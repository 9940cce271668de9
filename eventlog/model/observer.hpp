// An observer has a public `on` for each kind of change that it cares about. The others cost it
// nothing.
#pragma once

#include <optional>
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

/// One that only some logs need. While it is off, a change costs only a test.
template <class Observer> struct optional_observer : std::optional<Observer> {
  using std::optional<Observer>::optional;

  template <class... Change>
  [[gnu::always_inline]] void on(const Change&... change)
    requires requires(Observer& inner) { inner.on(change...); }
  {
    if (this->has_value()) (**this).on(change...);
  }
};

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

// What the events say of each engine's time, to set against the kernel's totals for its thread. It
// is gathered in the first pass, where only the events of one engine are in time order.
#pragma once

#include "format/kinds.hpp"
#include "reader/event.hpp"
#include "timeline/cpu/curve.hpp"

#include <limits>
#include <optional>
#include <unordered_map>

namespace tscope::eventlog {

struct engine_totals {
  double time = 0;
  double running = 0;
  double preempted = 0;
  /// Reading or writing, which may be work in the kernel as well as a wait.
  double transferring = 0;
  /// In other calls that never spin.
  double asleep = 0;
  /// Tracing was, so nothing is known of that time.
  double paused = 0;
  double is_kept = 0;
};

/// A stretch for which a thread was an engine.
struct tenancy {
  std::uint16_t engine = 0;
  double from = 0;
  double to = std::numeric_limits<double>::infinity();
  double waiting_for_locks = 0;
};

/// Whether a context that stops like this is reading or writing.
constexpr bool is_transfer(stop_status status, stop_detail detail) {
  return (status == stop_status::read || status == stop_status::write) &&
         detail != stop_detail::poll;
}

class engine_history {
public:
  [[gnu::always_inline]] void add(const event& each) {
    if (each.engine == no_engine) return;
    if (each.kind == id_of("context_run"))
      enter(each, &engine_totals::running);
    else if (each.kind == id_of("context_stop"))
      enter(each, state_after(each));
    else
      add_other(each);
  }

  void finish(std::uint64_t end_time);

  [[nodiscard]] const curve<engine_totals>& of(std::uint16_t engine) const;
  /// In time order.
  [[nodiscard]] std::vector<tenancy> tenancies_of(std::uint64_t thread) const;
  /// No total is wrong by more than this.
  [[nodiscard]] double error() const { return budget_.spacing(); }
  [[nodiscard]] bool has_spinning_waits() const { return has_spinning_waits_; }

private:
  /// The total that grows, if any does.
  using state = double engine_totals::*;

  struct lane {
    engine_totals now;
    state doing = nullptr;
    double next_point_at = 0;
    tenancy* tenant = nullptr;
    /// The time for which it had not run, when it last stopped, if that was for a lock.
    std::optional<double> before_lock;
    curve<engine_totals> past;
  };

  [[gnu::always_inline]] lane& caught_up(const event& each) {
    if (each.engine >= lanes_.size()) [[unlikely]]
      lanes_.resize(each.engine + 1U);
    lane& its = lanes_[each.engine];
    catch_up(its, each.time);
    return its;
  }

  static void catch_up(lane& its, std::uint64_t time) {
    // The signed conversion is one instruction.
    const double now = std::max(static_cast<double>(static_cast<std::int64_t>(time)), its.now.time);
    if (its.doing != nullptr) its.now.*its.doing += now - its.now.time;
    its.now.time = now;
  }

  [[gnu::always_inline]] void enter(const event& each, state next) {
    lane& its = caught_up(each);
    its.doing = next;
    if (its.now.time >= its.next_point_at) add_point(its, false);
  }

  state state_after(const event& stop);
  void add_other(const event& each);
  void add_point(lane& its, bool is_kept);
  void end_tenancy(lane& its);
  static void count_wait_for_lock(lane& its);

  std::vector<lane> lanes_;
  std::unordered_multimap<std::uint64_t, tenancy> tenancies_; ///< by thread
  point_budget budget_{150'000, 50'000};
  bool has_spinning_waits_ = false;
};

} // namespace tscope::eventlog

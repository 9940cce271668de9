// The run as replay takes it: a bounded number of steps, each with what it has to wait for. Times
// are nanoseconds.
#pragma once

#include "analysis/replay/loop.hpp"
#include "analysis/replay/sample_table.hpp"

namespace tscope::eventlog::replay {

/// What it takes for one thread to get another going.
enum class hand_over : std::uint8_t { free, wake_up, barrier };

/// Earlier steps, or `none`.
struct step_links {
  std::uint32_t own = none;
  /// If this one ends last, the step starts after the cost of `by`.
  std::uint32_t other = none;
  hand_over by = hand_over::free;
};

struct amounts {
  double work = 0;
  /// What the work takes on enough cores.
  double span = 0;
  /// Blocked on the outside world, before the work.
  double delay = 0;
  /// The part of the work that is under the activity's lock.
  double held = 0;

  amounts& operator+=(const amounts& more) {
    work += more.work;
    span += more.span;
    delay += more.delay;
    held += more.held;
    return *this;
  }
};

enum class folded_part : std::uint8_t { no, outside_sites, in_sites, in_teams };

/// What a step is work of. Threads, sites and locks are by their indices, which are below 2^14.
struct activity {
  static constexpr std::uint16_t no_lock = 0x3fff;

  std::uint16_t thread = 0;
  std::uint16_t place = 0;
  std::uint16_t scope = 0;
  /// Any free core may run it, and then keeps it to its end.
  bool is_task = false;
  folded_part folded = folded_part::no;
  std::uint16_t lock = no_lock;
  bool has_delay = false;
  /// The lock is held during the delay too.
  bool sleeps_in_lock = false;

  /// For all that one thread does in one place and scope.
  [[nodiscard]] std::uint64_t base_key() const {
    return thread | std::uint64_t{place} << 14U | std::uint64_t{scope} << 28U;
  }
  [[nodiscard]] std::uint64_t key() const {
    const unsigned flags = (is_task ? 1U : 0U) | (has_delay ? 2U : 0U) |
                           (sleeps_in_lock ? 4U : 0U) | static_cast<unsigned>(folded) << 3U;
    return base_key() | std::uint64_t{lock} << 42U | std::uint64_t{flags} << 56U;
  }
  static activity with_key(std::uint64_t key) {
    const auto index_at = [key](unsigned bit) {
      return static_cast<std::uint16_t>(key >> bit & no_lock);
    };
    const auto flags = static_cast<unsigned>(key >> 56U);
    return {index_at(0),
            index_at(14),
            index_at(28),
            (flags & 1U) != 0,
            static_cast<folded_part>(flags >> 3U),
            index_at(42),
            (flags & 2U) != 0,
            (flags & 4U) != 0};
  }
};

struct step {
  step_links after;
  std::uint32_t activity = 0;
  amounts takes;
  /// How many hand-overs in a row it stands for, where the graph is thinned.
  float repeats = 1;
  /// Of its own, if it is long enough to have a few. Otherwise it has those of like steps.
  std::uint32_t sample_group = none;
  /// These two are as it was in the run, before any thinning.
  std::uint8_t size_class = 0;
  std::uint64_t began_at = 0;
};

/// What the sums of a folded log say of one `activity::base_key`.
struct folded_sums {
  double work = 0;
  std::map<std::uint32_t, double> by_site;
  std::map<std::uint32_t, double> by_scope;
};

/// As the log shows them. One that it does not show is 0.
struct hand_over_costs {
  double wake_up = 0;
  double barrier = 0;
  double steal = 0;
  /// For a lock that is released while others wait, until one has it.
  double lock = 0;
};

struct team_sizes {
  std::size_t largest = 1;
  /// These two are 0 where they are not known. The first is OMP_NUM_THREADS.
  std::size_t asked_for = 0;
  std::size_t cpus = 0;

  /// Whether a team of this size has it by default. Otherwise the program chose it.
  [[nodiscard]] bool would_grow(std::size_t size) const {
    return asked_for != 0 ? size >= asked_for : size == largest || size == cpus;
  }
};

struct step_graph {
  /// Each comes after those that it waits for.
  std::vector<step> steps;
  /// The first is that of the steps that only join two others.
  std::vector<activity> activities{1};
  std::vector<loop> loops;
  team_sizes teams;
  sample_table samples;
  std::map<std::uint64_t, folded_sums> folded;
  hand_over_costs costs;
  /// Time in which no context ran or waited, as before the first. Of that, the time
  /// in which some were held up by the tracer.
  double untraced = 0;
  double in_tracer = 0;
  /// Some steps stand for others like them.
  bool is_thinned = false;
};

/// The greatest sum of `length_of(index)` along the links.
template <class Length> double longest_path(const std::vector<step>& steps, Length length_of) {
  std::vector<double> ends(steps.size());
  const auto end_of = [&](std::uint32_t index) { return index != none ? ends[index] : 0; };
  double longest = 0;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const step_links& after = steps[index].after;
    ends[index] = std::max(end_of(after.own), end_of(after.other)) + length_of(index);
    longest = std::max(ends[index], longest);
  }
  return longest;
}

} // namespace tscope::eventlog::replay

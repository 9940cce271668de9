// The run as replay takes it: a bounded number of steps, each with what it has to wait for. Times
// are nanoseconds.
#pragma once

#include "analysis/replay/loop.hpp"
#include "analysis/replay/sample_table.hpp"
#include "model/limits.hpp"
#include "timeline/graph/signals.hpp"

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

/// What a step might take instead.
struct leeway {
  /// Waiting that replay leaves out, since the log does not say what it was for.
  float unexplained = 0;
  /// The share of the delay that a thread in the log may have ended.
  float unproven = 0;
  /// The share of the work that was done while every CPU was wanted.
  float crowded = 0;
  /// `occupancy::on_cpus_by` when it last woke with no edge to say why, and when its work ended.
  float woke_after = 0;
  float ended_after = 0;
};

using graph::folded_part;

/// What a step is work of. Threads, sites and locks are by their indices.
struct activity {
  static constexpr std::uint16_t no_lock = 0xffff;
  static_assert(site_table::most_sites < 1U << 14U && most_threads < 1U << 24U &&
                timeline::wait_tracker<graph::wake_up>::most_locks < no_lock);

  std::uint32_t thread = 0;
  std::uint16_t place = 0;
  std::uint16_t scope = 0;
  /// Any free core may run it, and then keeps it to its end.
  bool is_task = false;
  folded_part folded = folded_part::no;
  std::uint16_t lock = no_lock;
  bool has_delay = false;
  /// The lock is held during the delay too.
  bool sleeps_in_lock = false;

  bool operator==(const activity&) const = default;

  /// For all that one thread does in one place and scope. It has 52 bits.
  [[nodiscard]] std::uint64_t base_key() const {
    return thread | std::uint64_t{place} << 24U | std::uint64_t{scope} << 38U;
  }

  /// Two share one only by a chance that is far too small to matter.
  [[nodiscard]] std::uint64_t hash() const {
    const unsigned flags = (is_task ? 1U : 0U) | (has_delay ? 2U : 0U) |
                           (sleeps_in_lock ? 4U : 0U) | static_cast<unsigned>(folded) << 3U;
    return base_key() + hash_of(std::uint64_t{lock} << 8U | flags);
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
  /// The end of the process cut it off, so the run does not wait for it.
  bool is_killed = false;
  std::uint64_t began_at = 0;
  leeway open{};

  [[nodiscard]] double unexplained() const {
    return static_cast<double>(open.unexplained * repeats);
  }
  [[nodiscard]] double unproven() const { return static_cast<double>(open.unproven) * takes.delay; }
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
  /// These two are 0 where they are not known. The first is OMP_NUM_THREADS or --as-cpus.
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
    if (!steps[index].is_killed) longest = std::max(ends[index], longest);
  }
  return longest;
}

} // namespace tscope::eventlog::replay

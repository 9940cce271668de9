#include "rewrite/rank_clocks.hpp"

#include "format/hash.hpp"

#include <cmath>
#include <limits>

namespace tscope::eventlog {
namespace {

constexpr double unbounded = std::numeric_limits<double>::infinity();

/// Of one message, among the ranks whose clocks are set.
struct known_times {
  double last_post = -unbounded;
  double first_done = unbounded;
};

/// What must be added to the clock at some time of the rank's own: at least, or at most.
struct bound {
  double time;
  double shift;
};

struct bounds {
  std::vector<bound> lower;
  std::vector<bound> upper;
  /// How much earlier than the others it seems to return from each collective.
  std::vector<double> returns;

  /// The shifts at time 0 that suit them all, with that drift. There are none if the first is
  /// greater.
  [[nodiscard]] std::pair<double, double> shifts_with(double drift) const {
    std::pair range{-unbounded, unbounded};
    for (const bound& each : lower)
      range.first = std::max(each.shift - drift * each.time, range.first);
    for (const bound& each : upper)
      range.second = std::min(each.shift - drift * each.time, range.second);
    return range;
  }

  /// The one that leaves the most room, which is concave in it.
  [[nodiscard]] double best_drift() const {
    // The kernel slews a clock by no more than this, and two may go opposite ways.
    constexpr double fastest = 1e-3;
    const auto room = [this](double drift) {
      const auto [least, most] = shifts_with(drift);
      return most - least;
    };
    double low = -fastest;
    double high = fastest;
    for (int round = 0; round < 50; ++round) {
      const double third = (high - low) / 3;
      room(low + third) < room(high - third) ? low += third : high -= third;
    }
    return (low + high) / 2;
  }
};

bounds bounds_on(const timed_rank& rank, const std::vector<known_times>& known) {
  bounds found;
  for (const message_times::mark& each : rank.times.marks) {
    const auto [last_post, first_done] = known[each.message];
    const auto time = static_cast<double>(each.time);
    const double own = rank.clock.at(each.time);
    if (each.is_done != 0 && last_post != -unbounded)
      found.lower.push_back({time, last_post - own});
    if (first_done == unbounded) continue;
    if (each.is_done == 0)
      found.upper.push_back({time, first_done - own});
    else
      found.returns.push_back(first_done - own);
  }
  return found;
}

/// The ranks return from a collective at about one time, unless they have to wait for a CPU. That
/// tells more than the bounds do where one rank is always the last to arrive.
std::optional<double> shift_by_returns(std::vector<double> returns) {
  constexpr double more_than_a_return_takes = 1e6;
  constexpr std::size_t enough_to_agree = 5;
  if (returns.size() < enough_to_agree) return std::nullopt;
  std::ranges::sort(returns);
  const double low = returns[returns.size() / 10];
  const double high = returns[returns.size() - 1 - returns.size() / 10];
  const bool is_always_off =
      std::max(low, -high) > std::max(more_than_a_return_takes, 3 * (high - low));
  return is_always_off ? std::optional(returns[returns.size() / 2]) : std::nullopt;
}

void fit(timed_rank& rank, const std::vector<known_times>& known) {
  const bounds its = bounds_on(rank, known);
  auto [least, most] = its.shifts_with(0);
  if (least >= most) std::tie(least, most) = its.shifts_with(rank.clock.drift = its.best_drift());
  const bool has_both_sides = !its.lower.empty() && !its.upper.empty();
  const bool may_be_right = least < 0 && most > 0 && rank.clock.drift == 0;
  const double middle = has_both_sides ? (least + most) / 2 : 0;
  const std::optional<double> by_returns =
      rank.clock.drift == 0 ? shift_by_returns(its.returns) : std::nullopt;
  const double wanted = by_returns.value_or(may_be_right ? 0 : middle);
  const double shift = least < most ? std::clamp(wanted, least, most) : middle;
  rank.clock.offset += shift;
  rank.correction = {shift,
                     has_both_sides
                         ? std::optional(std::max(std::abs(shift - least), std::abs(most - shift)))
                         : std::nullopt,
                     std::max(its.lower.size(), its.upper.size())};
}

void note_times(const timed_rank& rank, std::vector<known_times>& known) {
  for (const message_times::mark& each : rank.times.marks) {
    known_times& its = known[each.message];
    if (each.is_done != 0)
      its.first_done = std::min(rank.clock.at(each.time), its.first_done);
    else
      its.last_post = std::max(rank.clock.at(each.time), its.last_post);
  }
}

/// False if it needed none.
bool add_jumps(timed_rank& rank, std::vector<known_times>& known) {
  // A message that seems later still has been mistaken for another.
  constexpr double longest_jump = 1e6;
  // Times are rounded.
  constexpr double margin = 2;
  const job_clock before = rank.clock;
  std::vector<job_clock::jump>& jumps = rank.clock.jumps;
  jumps.clear();
  auto old = before.jumps.begin();
  bool has_added = false;
  for (const message_times::mark& each : rank.times.marks) {
    for (; old != before.jumps.end() && old->at <= each.time; ++old)
      if (old->to > rank.clock.at(old->at)) jumps.push_back(*old);
    double& last_post = known[each.message].last_post;
    const double own = rank.clock.at(each.time);
    if (each.is_done == 0) {
      last_post = std::max(own, last_post);
    } else if (own < last_post + margin && last_post - own < longest_jump) {
      jumps.push_back({each.time, last_post + 2 * margin});
      has_added = true;
    }
  }
  return has_added;
}

/// Gives each message its place among all in place of its id, and says how many there are.
std::size_t number_messages(std::span<timed_rank* const> ranks) {
  std::vector<std::uint64_t> ids;
  for (const timed_rank* rank : ranks)
    for (const message_times::mark& each : rank->times.marks)
      if (each.is_done == 0) ids.push_back(each.message);
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
  for (timed_rank* rank : ranks) {
    std::erase_if(rank->times.marks, [&](message_times::mark& each) {
      const auto found = std::ranges::lower_bound(ids, each.message);
      const bool is_posted = found != ids.end() && *found == each.message;
      each.message = static_cast<std::uint64_t>(found - ids.begin());
      return !is_posted;
    });
    std::ranges::stable_sort(
        rank->times.marks, {},
        [](const message_times::mark& each) -> std::uint64_t { return each.time; });
  }
  return ids.size();
}

} // namespace

double job_clock::at(std::uint64_t time) const {
  const double on_line = offset + static_cast<double>(time) * (1 + drift);
  const auto next = std::ranges::upper_bound(jumps, time, {}, &jump::at);
  if (next == jumps.begin()) return on_line;
  return std::max(std::prev(next)->to + static_cast<double>(time - std::prev(next)->at) / 2,
                  on_line);
}

void retiming::put(const event& each) {
  const bool is_later = std::exchange(last_own_, each.time) < each.time;
  event moved = each;
  moved.time = last_ =
      std::max(static_cast<std::uint64_t>(clock_->at(each.time)), last_ + (is_later ? 1 : 0));
  next().put(moved);
}

void message_times::keep(std::uint64_t message, std::uint64_t time, bool is_done) {
  constexpr std::uint64_t latest = (std::uint64_t{1} << 63U) - 1;
  if ((message & thinning_mask_) == 0) marks.push_back({message, time & latest, is_done ? 1U : 0U});
}

void message_times::add(const event& each) {
  switch (each.kind) {
  case id_of("mpi_rank"): rank_ = rank_.value_or(get<"mpi_rank", "rank">(each)); break;
  case id_of("mpi_post"):
    if ((get<"mpi_post", "flags">(each) & with_data) != 0)
      keep(get<"mpi_post", "message">(each), each.time, false);
    break;
  case id_of("mpi_done"):
    if ((get<"mpi_done", "flags">(each) & with_data) != 0)
      keep(get<"mpi_done", "message">(each), each.time, true);
    break;
  case id_of("mpi_meeting"):
    meeting_ = {each.engine, mixed(0, get<"mpi_meeting", "number">(each))};
    keep(meeting_->second, each.time, false);
    break;
  case id_of("context_run"):
    if (meeting_ && meeting_->first == each.engine)
      keep(std::exchange(meeting_, std::nullopt)->second, each.time, true);
    break;
  default: break;
  }
}

void message_times::thin(unsigned power) {
  thinning_mask_ = (std::uint64_t{1} << power) - 1;
  std::erase_if(marks, [this](const mark& each) { return (each.message & thinning_mask_) != 0; });
  marks.shrink_to_fit();
}

void set_clocks(std::span<timed_rank* const> ranks) {
  // A jump can make the rank's next message late in turn.
  constexpr int most_rounds = 8;
  std::vector<known_times> known(number_messages(ranks));
  for (timed_rank* each : ranks) {
    fit(*each, known);
    note_times(*each, known);
  }
  for (int round = 0, changed = 1; round < most_rounds && changed != 0; ++round) {
    changed = 0;
    for (timed_rank* each : ranks) changed += add_jumps(*each, known) ? 1 : 0;
  }
  for (timed_rank* each : ranks) each->times.marks = {};
}

} // namespace tscope::eventlog

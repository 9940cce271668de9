#include "analysis/replay/scenario.hpp"

namespace tscope::eventlog::replay {
namespace {

double factor_in(const std::map<std::uint32_t, double>& factors, std::uint32_t index) {
  const auto found = factors.find(index);
  return found != factors.end() ? found->second : 1;
}

std::vector<double> factors_by_group(const sample_table& samples, const faster_work& faster) {
  std::vector<double> by_stack;
  for (const std::vector<std::uint32_t>& stack : samples.stacks()) {
    double& factor = by_stack.emplace_back(1);
    for (const std::uint32_t function : stack) factor *= factor_in(faster.functions, function);
  }
  std::vector<double> by_group(samples.groups(), 1);
  samples.for_each_share([&](std::uint32_t group, std::uint32_t stack, double share) {
    by_group[group] += share * (by_stack[stack] - 1);
  });
  return by_group;
}

/// Where in an activity's folded work each site's part was is not known.
double folded_factor(const activity& doing, const folded_sums& sums, const faster_work& faster) {
  const auto mean = [&](const std::map<std::uint32_t, double>& parts, double whole,
                        double of_rest) {
    double work = 0;
    double scaled = 0;
    for (const auto& [index, part] : parts) {
      work += part;
      scaled += part * factor_in(faster.sites, index);
    }
    const double rest = std::max(whole - work, 0.0);
    return work + rest > 0 ? (scaled + rest * of_rest) / (work + rest) : of_rest;
  };
  const double of_place = factor_in(faster.sites, doing.place);
  const double of_scope = doing.scope != 0 ? factor_in(faster.sites, doing.scope) : 1;
  return (doing.folded == folded_part::outside_sites ? of_place : mean(sums.by_site, 0, of_place)) *
         mean(sums.by_scope, sums.work, of_scope);
}

double factor_of(const step_graph& graph, const activity& doing, const faster_work& faster) {
  const double of_thread = factor_in(faster.threads, doing.thread);
  if (doing.folded != folded_part::no)
    if (const auto sums = graph.folded.find(doing.base_key()); sums != graph.folded.end())
      return of_thread * folded_factor(doing, sums->second, faster);
  return of_thread * factor_in(faster.sites, doing.place) *
         (doing.scope != 0 ? factor_in(faster.sites, doing.scope) : 1);
}

/// A member stands for several threads, or for a part of one, and all end together. Its holds
/// cannot shrink, but its other threads work meanwhile.
void resize(const step_graph& graph, const loop& shape, std::uint64_t size, sharing how,
            std::vector<amounts>& takes, std::vector<member_work>& members) {
  struct kept_work {
    double before = 0;
    double now = 0;
    double held = 0;
  };
  std::vector<kept_work> kept(shape.members.size());
  for (const auto& [member, index] : shape.steps) {
    kept[member].before += graph.steps[index].takes.work;
    kept[member].now += takes[index].work;
    kept[member].held += takes[index].held;
  }
  members = shape.members;
  double in_shape = 0;
  double in_steps = 0;
  for (std::size_t member = 0; member < members.size(); ++member) {
    const double factor = kept[member].before > 0 ? kept[member].now / kept[member].before : 1;
    members[member] = {members[member].shared * factor, members[member].alone * factor};
    in_shape += members[member].shared + members[member].alone;
    in_steps += kept[member].now;
  }
  // The steps may stand for many rounds like this one.
  const double time = time_of(shape, members, size, how) * ratio(in_steps, in_shape);
  for (const auto& [member, index] : shape.steps) {
    const kept_work& all = kept[member];
    amounts& its = takes[index];
    const double own_time = std::max(time, all.held);
    its.span = time >= all.now ? time * ratio(its.work, all.now)
                               : its.held + (own_time - all.held) *
                                                ratio(its.work - its.held, all.now - all.held);
    its.work = all.now * ratio(its.span, own_time);
  }
}

/// Only a region of one thread folds.
void resize_folded_teams(const step_graph& graph, std::uint64_t size, std::vector<amounts>& takes) {
  if (graph.folded.empty()) return;
  for (std::size_t index = 0; index < takes.size(); ++index)
    if (graph.activities[graph.steps[index].activity].folded == folded_part::in_teams)
      takes[index].span /= static_cast<double>(size);
}

} // namespace

std::pair<std::uint32_t, std::uint32_t> sample_groups_of(const step_graph& graph, const step& one) {
  const activity& doing = graph.activities[one.activity];
  const std::uint32_t outside =
      one.sample_group != none ? one.sample_group
                               : graph.samples.group_of_activity(doing.base_key(), one.size_class);
  const std::uint32_t inside =
      doing.lock != activity::no_lock ? graph.samples.group_of_lock(doing.lock) : none;
  return {outside, inside != none ? inside : outside};
}

std::vector<amounts> amounts_with(const step_graph& graph, const faster_work& faster) {
  std::vector<double> by_activity;
  by_activity.reserve(graph.activities.size());
  for (const activity& each : graph.activities)
    by_activity.push_back(factor_of(graph, each, faster));
  const std::vector<double> by_group =
      faster.functions.empty() ? std::vector<double>() : factors_by_group(graph.samples, faster);

  std::vector<amounts> all;
  all.reserve(graph.steps.size());
  for (const step& each : graph.steps) {
    double outside = by_activity[each.activity];
    double inside = outside;
    if (!by_group.empty()) {
      const auto [of_outside, of_inside] = sample_groups_of(graph, each);
      if (of_outside != none) outside *= by_group[of_outside];
      if (of_inside != none) inside *= by_group[of_inside];
    }
    const activity& doing = graph.activities[each.activity];
    const double of_lock =
        doing.lock != activity::no_lock ? factor_in(faster.locks, doing.lock) : 1;
    const amounts& was = each.takes;
    const double held = was.held * inside * of_lock;
    const double work = held + std::max(was.work - was.held, 0.0) * outside;
    all.push_back({work, was.span * (was.work > 0 ? work / was.work : outside),
                   was.delay * (doing.sleeps_in_lock ? of_lock : 1), held});
  }
  return all;
}

void resize_teams(const step_graph& graph, team_change change, std::vector<amounts>& takes) {
  std::vector<member_work> scratch;
  for (const loop& each : graph.loops) {
    const std::uint64_t own_size = each.members.size();
    resize(graph, each,
           graph.teams.would_grow(own_size) ? change.size : std::min(own_size, change.size),
           each.region == change.balanced ? sharing::evenly : sharing::by_its_schedule, takes,
           scratch);
  }
  if (graph.teams.would_grow(1)) resize_folded_teams(graph, change.size, takes);
}

graph_bounds bounds_of(const step_graph& graph, std::vector<amounts> takes) {
  constexpr std::uint64_t without_end = 1U << 30U;
  const auto span_of = [&](std::size_t index) { return takes[index].span; };
  graph_bounds bounds{.span = longest_path(graph.steps, span_of)};
  std::map<std::uint16_t, double> by_lock;
  for (std::size_t index = 0; index < takes.size(); ++index) {
    bounds.work += takes[index].work;
    if (takes[index].held == 0) continue;
    double& held = by_lock[graph.activities[graph.steps[index].activity].lock];
    held += takes[index].held;
    bounds.under_one_lock = std::max(held, bounds.under_one_lock);
  }
  std::vector<member_work> scratch;
  for (const loop& each : graph.loops)
    resize(graph, each, without_end, sharing::evenly, takes, scratch);
  resize_folded_teams(graph, without_end, takes);
  bounds.finest_span = std::min(longest_path(graph.steps, span_of), bounds.span);
  return bounds;
}

} // namespace tscope::eventlog::replay

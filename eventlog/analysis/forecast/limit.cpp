// At how many cores more stop paying, and what the critical path is made of beyond that.
#include "analysis/forecast/parts.hpp"
#include "analysis/forecast/work_by_name.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

namespace tscope::eventlog {
namespace {

/// The last doubling that gains a tenth, less the cores that add next to nothing.
std::optional<unsigned> enough_cores(replayed_run& replayed, unsigned most_tried) {
  const unsigned last = std::bit_ceil(most_tried);
  unsigned enough = 1;
  for (unsigned cores = 2; cores <= last; cores *= 2)
    if (replayed.time_on(cores / 2) >= threshold::worth_a_doubling * replayed.time_on(cores))
      enough = cores;
  if (enough == last) return std::nullopt;
  const double good_time = threshold::least_gain * replayed.time_on(enough);
  // Beyond four bits, the count would seem more exact than it is.
  const unsigned finest_step = std::max(enough / 16, 1U);
  for (unsigned step = enough / 4; step >= finest_step; step /= 2)
    if (replayed.time_on(enough - step) <= good_time) enough -= step;
  return enough;
}

enum class cause : std::uint8_t { hand_overs, outside, gc, lock, loop, tasks, region, threads };

/// With the index of its lock or site, if it has one.
using path_part = std::pair<cause, std::uint32_t>;

class limit_namer {
public:
  limit_namer(replayed_run& replayed, const forecast& ahead, unsigned cores)
      : run_(&replayed.run()), ahead_(&ahead),
        path_(replayed.critical_path_on(replayed.as_it_is(), cores)),
        time_(replayed.time_on(cores)), loop_of_(loops_by_step(run_->steps)) {}

  [[nodiscard]] scaling_limit name() const {
    std::map<path_part, double> parts{{{cause::gc, 0}, static_cast<double>(run_->gc.pauses.total)}};
    for (const replay::path_step& each : path_) {
      parts[{cause::hand_overs, 0}] += each.hand_over;
      parts[{cause::outside, 0}] += each.delay;
      parts[{cause::lock, activity_of(each).lock}] += each.under_lock;
      parts[part_with_work_of(each)] += each.work;
    }
    const path_part top =
        std::ranges::max_element(parts, {}, [](const auto& each) { return each.second; })->first;
    work_by_name work(run_->steps);
    for (const replay::path_step& each : path_)
      work.add(each.step, part_with_work_of(each) == top ? each.work : 0,
               path_part{cause::lock, activity_of(each).lock} == top ? each.under_lock : 0);
    scaling_limit limit = describe(top, work);
    if (const auto hottest = greatest(work.by_function(), 1);
        !hottest.empty() && hottest.front().second > threshold::most * parts[top] &&
        top.first != cause::loop &&
        run_->steps.samples.functions()[hottest.front().first].has_symbol())
      limit.text += ", mostly in " +
                    run_->steps.samples.functions()[hottest.front().first].name.substr(0, 80);
    return limit;
  }

private:
  [[nodiscard]] const replay::activity& activity_of(const replay::path_step& one) const {
    return run_->steps.activities[run_->steps.steps[one.step].activity];
  }

  [[nodiscard]] path_part part_with_work_of(const replay::path_step& one) const {
    const replay::activity& doing = activity_of(one);
    if (const replay::loop* around = loop_of_[one.step])
      return {is_mostly_alone(*around) ? cause::region : cause::loop, around->region->index};
    if (doing.is_task || doing.folded == replay::folded_part::in_sites)
      return {cause::tasks, doing.place};
    return doing.place != 0 ? path_part{cause::region, doing.place} : path_part{cause::threads, 0};
  }

  [[nodiscard]] scaling_limit describe(path_part part, const work_by_name& work) const {
    switch (part.first) {
    case cause::hand_overs:
      return {"hand_overs", "", "the cost of handing work from one thread to another"};
    case cause::outside: return {"outside", "", "waiting for input, output or timers"};
    case cause::gc: return {"gc", "", "garbage collection"};
    case cause::lock:
      if (const site* holder = holder_of(*run_, part.second);
          holder != nullptr && holder->index != 0)
        return {"lock", holder->name.title, "the lock held at " + holder->name.described()};
      return {"lock", "", "one lock"};
    case cause::threads: return describe_threads(work);
    default: return describe_site(part.first, (*run_->sites)[part.second]);
    }
  }

  [[nodiscard]] scaling_limit describe_site(cause kind, const site& place) const {
    const std::string at = at_site(place);
    if (kind == cause::tasks)
      return {"tasks", place.name.title,
              fmt::format("the longest chain of {}{}", place.is_of_tasks() ? "tasks" : "conjuncts",
                          at)};
    if (kind == cause::region)
      return {"serial", place.name.title, "what one thread does alone in the region" + at};
    const auto known = ahead_->loops.find(&place);
    const loop_advice advice = known != ahead_->loops.end() ? known->second : loop_advice{};
    const std::uint64_t count = std::max(advice.iterations, advice.likely_iterations);
    if (advice.is_dynamic && count > 2 * std::uint64_t{*ahead_->enough_cores})
      return {"loop", place.name.title, "the longest chunks of the loop" + at};
    if (count == 0 || !run_->steps.teams.would_grow(advice.threads))
      return {"loop", place.name.title, "the size of the team in the region" + at};
    return {"loop", place.name.title,
            fmt::format("the loop{}, which {} {} iteration{}", at,
                        advice.iterations != 0 ? "has" : "seems to have", with_commas(count),
                        count == 1 ? "" : "s")};
  }

  [[nodiscard]] scaling_limit describe_serial_code(const work_by_name& work) const {
    const auto scopes = greatest(work.by(&replay::activity::scope), 1);
    if (scopes.empty() || scopes.front().first == 0) return {"serial", "serial", "serial code"};
    const site_name& scope = (*run_->sites)[scopes.front().first].name;
    return {"serial", scope.title, "serial code in the scope " + scope.described()};
  }

  [[nodiscard]] scaling_limit describe_threads(const work_by_name& work) const {
    const auto threads = greatest(work.by(&replay::activity::thread), 2);
    if (!run_->is_of_threads() || run_->contexts.alive.peak <= 1 || threads.empty())
      return describe_serial_code(work);
    const named_thread& first = run_->threads[threads.front().first];
    const auto alike_with = [&](double least_work) {
      std::size_t count = 0;
      for (std::uint32_t index = 0; index < run_->threads.size(); ++index)
        if (run_->threads[index].kind == first.kind &&
            static_cast<double>(run_->work_of(index)) > least_work)
          ++count;
      return count;
    };
    if (alike_with(threshold::load_of_like_threads * time_) > 1)
      return {"threads", first.kind,
              "having only " +
                  run_->several_in_words(alike_with(threshold::worth_naming * time_), first.kind)};
    if (threads.size() == 1 || threads[1].second < threshold::most * threads[0].second)
      return {"thread", first.name, "the " + run_->one_in_words(first.name)};
    return {"turns", first.name,
            run_->has_commands() ? fmt::format(R"(a chain of commands, such as "{}" and "{}")",
                                               first.name, run_->threads[threads[1].first].name)
                                 : fmt::format("threads that take turns, as {} and {} do",
                                               first.name, run_->threads[threads[1].first].name)};
  }

  const run_figures* run_;
  const forecast* ahead_;
  std::vector<replay::path_step> path_;
  double time_;
  std::vector<const replay::loop*> loop_of_; ///< by step
};

} // namespace

void find_limit(replayed_run& replayed, forecast& ahead) {
  ahead.enough_cores = enough_cores(replayed, ahead.most_tried);
  if (ahead.enough_cores)
    ahead.limit = limit_namer(replayed, ahead, 4 * *ahead.enough_cores).name();
}

void conclude(const replayed_run& replayed, forecast& ahead, bool is_hidden_by_pool) {
  const run_figures& run = replayed.run();
  if (!ahead.slowed_by.empty()) {
    const bool is_memory = ahead.slowed_by == "memory";
    ahead.enough_cores.reset();
    ahead.limit = {ahead.slowed_by, "",
                   is_memory ? "memory's bandwidth" : "threads that slow each other down"};
    ahead.conclusion =
        is_memory ? "It is bound by memory, and one run cannot tell when that bandwidth runs out. "
                    "Only a run on that many cores can."
                  : "Its threads slow each other down, and one run cannot tell by how much. To "
                    "see, run it under ts-scale.";
  } else if (const std::optional<thread_pool>& pool = replayed.pool(); pool && is_hidden_by_pool) {
    const std::string_view word = run.has_commands() ? "job" : "thread";
    const std::string busy = fmt::format("{} {}{}", pool->size, word, pool->size == 1 ? "" : "s");
    ahead.enough_cores.reset();
    ahead.limit = {"pool", pool->kind, "a pool of " + busy};
    ahead.conclusion =
        run.was_told_of_more()
            ? fmt::format("It ran {} at once when told of {} CPUs, so this log speaks for up to "
                          "that many cores.",
                          busy, run.as_cpus)
            : fmt::format(
                  "It ran {} at once on {}, and may start more on a larger machine. So this log "
                  "cannot tell what more cores would do. To see, run it under ts-scale.",
                  busy, run.cores_in_words());
  } else if (!ahead.enough_cores || !ahead.limit) {
    ahead.conclusion = fmt::format("More cores still pay at {}.", ahead.most_tried);
  } else if (ahead.limit->kind == "outside" && ahead.has_unproven_waits) {
    ahead.conclusion = "The limit is waiting for input or output, and the log cannot tell whether "
                       "the outside world or its own threads set that pace.";
  } else if (ahead.limit->kind == "threads" && run.was_told_of_more()) {
    ahead.conclusion = fmt::format("It was told of {} CPUs. The limit on more than {} cores is {}.",
                                   run.as_cpus, *ahead.enough_cores, ahead.limit->text);
  } else if (ahead.limit->kind == "threads") {
    ahead.conclusion = fmt::format(
        "The limit on more than {} cores is {}. A run with more would tell whether they pay.",
        *ahead.enough_cores, ahead.limit->text);
  } else {
    const bool is_one = ahead.enough_cores == 1;
    ahead.conclusion =
        fmt::format("More than {} core{} gain{} little. The limit there is {}.",
                    *ahead.enough_cores, is_one ? "" : "s", is_one ? "s" : "", ahead.limit->text);
  }
}

} // namespace tscope::eventlog

// The findings. docs/ts-stat.md gives the rule for each.
#include "analysis/metrics/run_summary.hpp"
#include "text/units.hpp"

#include <fmt/core.h>

namespace tscope::eventlog {
namespace {

/// Less than this share of the run is not worth a reader's time.
constexpr double least_share = 0.1;
/// With this many pieces for each engine, a scheduler can even out the load.
constexpr double enough_slack = 4;
constexpr double small_task_ns = 1000;
/// Roughly what a traced spark costs for each of its conjuncts, and what one event does.
constexpr double task_cost_ns = 200;
constexpr double event_cost_ns = 15;
/// A team's fork and join cost about this many times as much.
constexpr double team_factor = 5;

std::string functions_in(const serial_stretch& stretch) {
  std::vector<std::pair<std::string, std::uint64_t>> functions(stretch.samples.begin(),
                                                               stretch.samples.end());
  std::ranges::stable_sort(functions, std::greater{}, [](const auto& each) { return each.second; });
  std::uint64_t total = 0;
  for (const auto& each : functions) total += each.second;
  std::string text;
  for (const auto& [name, count] :
       std::span(functions).first(std::min<std::size_t>(functions.size(), 3)))
    text += fmt::format("{} {} ({:.0f}%)", text.empty() ? " Its samples are in" : ",",
                        name.substr(0, 80), 100 * ratio(count, total));
  return text.empty() ? text : text + ".";
}

double cost_factor_of(const site& place) {
  return place.is_of_team ? team_factor : 1;
}

bool has_small_conjuncts(const site& place) {
  const std::uint64_t count = place.figures.conjuncts.size.count;
  return count != 0 && ratio(place.figures.own_work, count) < small_task_ns * cost_factor_of(place);
}

/// Such time between small conjunctions is what it takes to start and end them.
bool is_overhead(const serial_stretch& stretch) {
  return stretch.is == serial_stretch::relation::before && has_small_conjuncts(*stretch.near) &&
         ratio(stretch.time, stretch.near->count()) < small_task_ns;
}

std::string waiting_at(const site& team, const site* barrier) {
  if (barrier == nullptr || barrier->index == 0) return "";
  if (barrier != &team) return " The team waits for it at " + barrier->name.described() + ".";
  const bool has_others = team.figures.conjunctions.excess_by_barrier.size() > 1;
  return has_others ? " The team waits for it at the region's end." : "";
}

class judge_of_run {
public:
  explicit judge_of_run(const run_summary& run)
      : run_(&run), engines_(std::max<double>(static_cast<double>(run.engines()), 1)),
        cores_(std::max(engines_, 2.0)) {
    for (const site& each : *run.sites) all_conjuncts_ += each.figures.conjuncts.size.count;
    // A run on one engine is judged by how it would go on two.
    const double idle_start =
        std::min(ratio(run.budget[engine_state::absent], run.engines()), ratio(run.elapsed(), 2));
    duration_ = static_cast<double>(run.elapsed()) - (run.engines() <= 2 ? idle_start : 0);
    if (run.engines() == 1 && run.span)
      duration_ -= static_cast<double>(*run.work - std::max(*run.span, *run.work / 2));
  }

  std::vector<bottleneck> findings() && {
    // With one engine and no dependences, nothing tells serial code from any other.
    if (run_->span || run_->engines() > 1)
      for (const serial_stretch& each : run_->graph.serial)
        if (!is_overhead(each)) serial(each);
    const bool has_chain = chain_of_futures();
    const std::vector<const site*> forks = run_->fork_sites();
    bool has_small_tasks = false;
    for (const site* each : forks) has_small_tasks = small_tasks(*each) || has_small_tasks;
    for (const site* each : forks) {
      // The thread that makes a team's small tasks only seems to have too large a share.
      const bool is_explained =
          has_chain || has_small_conjuncts(*each) || (has_small_tasks && each->is_of_team);
      if (!is_explained) too_little_parallelism(*each);
    }
    for (const site* each : run_->lock_sites()) lock_contention(*each);
    collections();
    tracer();
    std::ranges::stable_sort(found_, std::greater{}, &bottleneck::at_stake);
    return std::move(found_);
  }

private:
  bool add(std::string_view kind, double at_stake, const site* place, time_window example,
           std::string text, std::string remedy, double share = least_share) {
    if (at_stake <= 0 || at_stake < share * duration_) return false;
    found_.push_back({kind, static_cast<std::uint64_t>(at_stake), place,
                      example.to != 0 ? example : run_->window, std::move(text),
                      std::move(remedy)});
    return true;
  }

  [[nodiscard]] std::string of_run(std::uint64_t time) const {
    return fmt::format("{} ({} of the run)", brief_time(time),
                       percentage(ratio(time, run_->elapsed())));
  }

  void serial(const serial_stretch& stretch) {
    static constexpr std::array<std::string_view, 5> relations{
        "", " in the scope ", " before the conjunction at ", " after the conjunction at ",
        " on one thread of the region at "};
    std::string text = fmt::format(
        "Serial code{}{} runs alone for {}.", relations[static_cast<std::size_t>(stretch.is)],
        stretch.near != nullptr ? stretch.near->name.described() : "", of_run(stretch.time));
    if (stretch.is == serial_stretch::relation::team && stretch.near != nullptr)
      text += waiting_at(*stretch.near, stretch.barrier);
    text += functions_in(stretch);
    add("serial", static_cast<double>(stretch.time) * (1 - 1 / cores_), stretch.near,
        stretch.longest.window, std::move(text),
        stretch.is == serial_stretch::relation::team
            ? "Shorten the single or master section, or share its work among the team."
            : "Make it parallel or shorter, or overlap it with other work.",
        least_share * (1 - 1 / cores_));
  }

  bool chain_of_futures() {
    const site& worst = *std::ranges::max_element(
        *run_->sites, {}, [](const site& each) { return each.figures.handed_on; });
    const site_figures& serial_part = run_->sites->front().figures;
    const std::uint64_t span =
        run_->span.value_or(0) - std::min(serial_part.critical, run_->span.value_or(0));
    const double parallelism = ratio(run_->work.value_or(0) - serial_part.own_work, span);
    if (span == 0 || 3 * worst.figures.handed_on < span || parallelism >= enough_slack * cores_)
      return false;
    const bool is_future = worst.figures.futures.count != 0;
    return add("future_chain",
               static_cast<double>(std::min(worst.figures.handed_on, span)) *
                   (1 - parallelism / (enough_slack * cores_)),
               &worst,
               is_future ? worst.figures.futures.longest_wait.window
                         : worst.figures.conjuncts.longest.window,
               fmt::format("A chain of {} {} holds parallelism to {:.1f}: work that waits its turn "
                           "makes up {} of the critical path.",
                           is_future ? "futures through" : "dependences between the tasks at",
                           worst.name.described(), parallelism, brief_time(span)),
               is_future ? "Set each future as early as you can, and read it as late."
                         : "Move what needs no order out of those tasks.");
  }

  bool small_tasks(const site& place) {
    const conjunct_figures& conjuncts = place.figures.conjuncts;
    const double mean = ratio(place.figures.own_work, conjuncts.size.count);
    if (!has_small_conjuncts(place)) return false;
    // They are also what keeps the tracer and the runtime busy.
    const double waiting =
        ratio(conjuncts.size.count, all_conjuncts_) *
        ratio(run_->budget[engine_state::tracer] + run_->use.switching, engines_);
    const double cost = static_cast<double>(conjuncts.size.count) *
                        std::min(mean, task_cost_ns * cost_factor_of(place));
    const bool is_region = place.is_of_team && conjuncts.sparks == 0;
    return add(
        "small_tasks", cost / cores_ + waiting, &place, place.figures.conjunctions.longest.window,
        is_region
            ? fmt::format("The region at {} is entered {} times, with {} of work for each thread, "
                          "which is little more than it costs to start and end.",
                          place.name.described(), with_commas(place.count()), brief_time(mean))
            : fmt::format("The {} tasks at {} take {} each, which is little more than it costs to "
                          "offer and trace one.",
                          with_commas(conjuncts.size.count), place.name.described(),
                          brief_time(mean)),
        is_region ? "Make a loop further out parallel, or add an if clause."
                  : "Add a cut-off or raise the grain, to 10 us or more.");
  }

  [[nodiscard]] const site* worst_barrier_of(const site& team) const {
    const auto& excess = team.figures.conjunctions.excess_by_barrier;
    const auto worst =
        std::ranges::max_element(excess, {}, [](const auto& each) { return each.second; });
    return worst != excess.end() ? &(*run_->sites)[worst->first] : nullptr;
  }

  void too_little_parallelism(const site& place) {
    const site_figures& figures = place.figures;
    const conjunction_figures& forks = figures.conjunctions;
    const moments& sizes = figures.conjuncts.size;
    if (!run_->span || figures.critical <= forks.solo_work || sizes.count == 0) return;
    const auto critical = static_cast<double>(figures.critical - forks.solo_work);
    const std::uint64_t work = figures.own_work - forks.solo_work;
    const double parallelism = ratio(work, critical);
    if (parallelism >= enough_slack * cores_) return;

    // A conjunct that only splits again is no piece of its own.
    const bool is_task = forks.outermost == 0;
    const double pieces =
        is_task ? static_cast<double>(sizes.count)
                : ratio(sizes.count - (forks.duration.count - forks.outermost), forks.outermost);
    const double rounds = is_task ? 1 : static_cast<double>(forks.outermost);
    const double mean = ratio(work, pieces * rounds);
    const double longest =
        is_task ? std::min(static_cast<double>(sizes.most), critical) : critical / rounds;
    const time_window example = is_task ? figures.conjuncts.longest.window : forks.longest.window;
    if (longest > mean * 4 / 3 && pieces > 1) {
      add("uneven", (longest - mean) * rounds, &place, example,
          fmt::format("The {} at {} are uneven: the longest takes {}, against a mean of {}.{}",
                      is_task ? "tasks" : "conjuncts", place.name.described(), brief_time(longest),
                      brief_time(mean), waiting_at(place, worst_barrier_of(place))),
          place.is_of_team ? "Share the work evenly; in a loop, try schedule(dynamic)."
                           : "Split the work evenly, or split the large ones again.");
    } else if (figures.conjuncts.sparks != 0) {
      add("few_tasks", critical * (1 - parallelism / (enough_slack * cores_)), &place, example,
          fmt::format("The work at {} comes in too few tasks: {:.3g} of {} each, so it cannot use "
                      "more than {:.3g} cores.",
                      place.name.described(), is_task ? parallelism : pieces, brief_time(mean),
                      std::ceil(parallelism)),
          "Split it into several tasks for each core.");
    }
  }

  void lock_contention(const site& place) {
    const moments& waits = place.figures.lock_waits;
    add("lock", ratio(waits.total, engines_), &place, place.figures.longest_lock_wait.window,
        fmt::format("Threads wait {} in all for a lock{}, {} times.", brief_time(waits.total),
                    place.index != 0 ? " at " + place.name.described() : "",
                    with_commas(waits.count)),
        "Hold it for less time, or give each thread data of its own.");
  }

  void collections() {
    const moments& pauses = run_->gc.pauses;
    add("gc", static_cast<double>(pauses.total), nullptr, run_->gc.longest.window,
        fmt::format("{} garbage collections take {}, which limits speedup to {:.1f} unless they "
                    "get faster too.",
                    with_commas(pauses.count), of_run(pauses.total),
                    run_->speedup_limit_of_gc().value_or(0)),
        "Allocate less, or enlarge the allocation area.");
  }

  void tracer() {
    const std::uint64_t waited = run_->budget[engine_state::tracer];
    if (add("tracer", ratio(waited, engines_), nullptr, run_->use.longest_tracer_wait.window,
            fmt::format(
                "Engines spend {} in all with full buffers, while the tracer writes the log.",
                brief_time(waited)),
            "Write it to a faster disk, raise TSCOPE_BUFFER, or record less with TSCOPE_EVENTS.") ||
        !run_->is_by_tscope)
      return;
    const site& busiest = *std::ranges::max_element(
        *run_->sites, {}, [](const site& each) { return each.figures.scopes.duration.count; });
    const bool is_to_blame = 4 * busiest.figures.scopes.duration.count > run_->user_events;
    const double cost = static_cast<double>(run_->user_events) * event_cost_ns;
    add("tracer", cost / engines_, is_to_blame ? &busiest : nullptr, {0, 0},
        fmt::format("Tracing {} events of scopes and messages{} costs about {}.",
                    with_commas(run_->user_events),
                    is_to_blame ? ", mostly for " + busiest.name.described() + "," : "",
                    brief_time(cost)),
        "Move them out of the innermost loop, or leave them out with TSCOPE_EVENTS.");
  }

  const run_summary* run_;
  double engines_;
  double cores_;
  double duration_;
  std::uint64_t all_conjuncts_ = 0;
  std::vector<bottleneck> found_;
};

} // namespace

std::vector<bottleneck> find_bottlenecks(const run_summary& run) {
  return judge_of_run(run).findings();
}

} // namespace tscope::eventlog

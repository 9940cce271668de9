// Replays a run's steps, and adds the time that they leave out.
#pragma once

#include "analysis/forecast/pool.hpp"
#include "analysis/replay/fair_shares.hpp"
#include "analysis/replay/scenario.hpp"
#include "analysis/replay/simulator.hpp"

namespace tscope::eventlog {

class replayed_run {
public:
  using timing = std::vector<replay::amounts>;

  /// The run must outlive it.
  explicit replayed_run(const run_figures& run)
      : run_(&run), simulator_(run.steps), as_it_is_(replay::amounts_with(run.steps, {})),
        pool_(pool_sized_by_machine(run)) {
    if (!pool_ || !run.was_told_of_more() || run.steps.is_thinned) return;
    const double as_it_fell = time_on(as_it_is_, run.as_cpus);
    shares_.emplace(run.steps, pool_->members);
    // Threads with fixed and equal parts only seem uneven by their shares.
    if (time_on(as_it_is_, run.as_cpus) > as_it_fell) shares_.reset();
  }

  [[nodiscard]] const run_figures& run() const { return *run_; }
  [[nodiscard]] const timing& as_it_is() const { return as_it_is_; }
  [[nodiscard]] const std::optional<thread_pool>& pool() const { return pool_; }
  [[nodiscard]] bool outgrows_pool(unsigned cores) const {
    return pool_ && pool_->follows_machine && cores > pool_->size;
  }

  /// As if the pool had a thread for each core, and those shared evenly what it did with every CPU
  /// busy.
  [[nodiscard]] timing with_pool_for(unsigned cores, timing takes) const {
    if (!outgrows_pool(cores)) return takes;
    const double saved = 1 - ratio(pool_->size, cores);
    for (std::size_t index = 0; index < takes.size(); ++index) {
      const replay::step& each = run_->steps.steps[index];
      if (replay::amounts& its = takes[index];
          pool_->members[run_->steps.activities[each.activity].thread])
        its.span -=
            saved * static_cast<double>(each.open.crowded) * std::max(its.span - its.held, 0.0);
    }
    return takes;
  }

  /// As if all of the pool's threads had had the same part of its work.
  [[nodiscard]] timing with_even_pool(timing takes) const {
    const auto thread_of = [&](std::size_t index) {
      return run_->steps.activities[run_->steps.steps[index].activity].thread;
    };
    std::map<std::uint32_t, double> parts;
    double whole = 0;
    for (std::size_t index = 0; index < takes.size(); ++index)
      if (pool_->members[thread_of(index)]) {
        parts[thread_of(index)] += takes[index].work;
        whole += takes[index].work;
      }
    const double even = ratio(whole, std::min<std::size_t>(parts.size(), pool_->size));
    for (std::size_t index = 0; index < takes.size(); ++index)
      if (const auto its = parts.find(thread_of(index)); its != parts.end() && its->second > even)
        takes[index].span -= (1 - even / its->second) *
                             static_cast<double>(run_->steps.steps[index].open.crowded) *
                             std::max(takes[index].span - takes[index].held, 0.0);
    return takes;
  }

  [[nodiscard]] double own_cores() const {
    return std::min(run_->cores(), static_cast<double>(run_->engines()));
  }

  /// What the time has beyond the work and its waits, such as the tracer's start. It is no part of
  /// a speedup.
  [[nodiscard]] double untraced() const {
    return std::max(run_->steps.untraced - run_->steps.in_tracer - in_gc(), 0.0);
  }
  [[nodiscard]] double in_gc() const { return static_cast<double>(run_->gc.pauses.total); }

  /// With teams of the size that they had.
  double time_as_recorded(const timing& takes, double cores) {
    return simulator_.run(takes, cores) + in_gc();
  }

  /// Whether a pool's work is taken to be shared fairly, and not as it fell in the run.
  [[nodiscard]] bool shares_fairly() const { return shares_.has_value(); }

  /// With teams of one thread for each core.
  double time_on(const timing& takes, unsigned cores, const site* balanced = nullptr) {
    resized_ = takes;
    if (shares_) shares_->apply_to(resized_);
    replay::resize_teams(run_->steps, {cores, balanced}, resized_);
    return time_as_recorded(resized_, cores);
  }

  /// The same for the work as it is, which it replays only once.
  double time_on(unsigned cores) {
    const auto [known, is_new] = times_.try_emplace(std::min(cores, ample_cores_));
    if (!is_new) return known->second;
    known->second = time_on(as_it_is_, known->first);
    // Teams grow with the cores.
    if (simulator_.had_cores_to_spare() && run_->steps.loops.empty() && run_->steps.folded.empty())
      ample_cores_ = known->first;
    return known->second;
  }

  std::vector<replay::path_step> critical_path_on(const timing& takes, unsigned cores) {
    time_on(takes, cores);
    return simulator_.critical_path(resized_);
  }

private:
  const run_figures* run_;
  replay::simulator simulator_;
  timing as_it_is_;
  std::optional<thread_pool> pool_;
  std::optional<replay::fair_shares> shares_;
  timing resized_;
  std::map<unsigned, double> times_;
  /// More than these change nothing.
  unsigned ample_cores_ = ~0U;
};

} // namespace tscope::eventlog

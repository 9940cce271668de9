#include "analysis/forecast/range.hpp"

#include "text/units.hpp"

namespace tscope::eventlog {

range_finder::range_finder(replayed_run& replayed, forecast& ahead, slowed_work slowed)
    : replayed_(&replayed), run_(&replayed.run()), slowed_(std::move(slowed)) {
  for (const replay::step& each : run_->steps.steps) {
    unexplained_ += each.unexplained();
    unproven_ += each.unproven();
  }
  doubt_waits(ahead);
  doubt_queues(ahead);
  doubt_log(ahead);
  doubt_slowed_work(ahead);
  compare_with_run(ahead);
}

/// Waits that nothing explains stay as long as they were.
replayed_run::timing range_finder::at_worst(replayed_run::timing takes) const {
  for (std::size_t index = 0; index < takes.size(); ++index)
    takes[index].delay += run_->steps.steps[index].unexplained();
  return takes;
}

/// Waits that another thread may have ended take no time of their own.
replayed_run::timing range_finder::at_best(replayed_run::timing takes) const {
  for (std::size_t index = 0; index < takes.size(); ++index)
    takes[index].delay -= std::min(run_->steps.steps[index].unproven(), takes[index].delay);
  return takes;
}

bool range_finder::matters(double time) const {
  return run_->share_of_run(time) > threshold::negligible;
}

void range_finder::doubt_waits(forecast& ahead) const {
  ahead.has_unproven_waits = run_->share_of_run(unproven_) > threshold::worth_a_finding;
  if (matters(unexplained_ + unproven_))
    ahead.doubts.push_back(fmt::format("The log does not say who ended {} of waiting.",
                                       brief_time(unexplained_ + unproven_)));
}

/// On other cores, each thread would get other jobs.
void range_finder::doubt_queues(forecast& ahead) {
  if (!run_->is_of_threads() || ahead.enough_cores == 1) return;
  if (replayed_->shares_fairly()) {
    ahead.doubts.emplace_back(
        "Its threads had uneven parts. That is taken for the chance of taking "
        "turns on few CPUs, but may be the program's own doing.");
    return;
  }
  std::map<std::uint32_t, std::uint64_t> jobs;
  for (const held_up& each : run_->waits.between_threads)
    if (const stop_reason why = run_->waits.rows[each.row].why;
        !is_transfer(why.status, why.detail))
      jobs[each.waiter] += each.wake_ups;
  struct takers {
    unsigned threads = 0;
    std::uint64_t jobs = 0;
    std::uint64_t work = 0;
  };
  std::map<std::string, takers> by_kind;
  for (const auto& [thread, count] : jobs) {
    takers& its = by_kind[run_->threads[thread].kind];
    its = {its.threads + 1, its.jobs + count, its.work + run_->work_of(thread)};
  }
  for (const auto& [kind, its] : by_kind) {
    if (its.threads <= 1 || its.jobs < threshold::least_hand_overs ||
        run_->share_of_work(its.work) < threshold::work_of_a_pool)
      continue;
    shares_a_queue_ = true;
    ahead.doubts.push_back(fmt::format(
        "The {} seem to share a queue, and replay keeps each job on the thread that took it.",
        run_->several_in_words(its.threads, kind)));
  }
}

void range_finder::doubt_log(forecast& ahead) {
  const replay::team_sizes& teams = run_->steps.teams;
  may_keep_teams_small_ =
      teams.asked_for == 0 && teams.largest < teams.cpus && run_->span_is == certainty::upper_bound;
  if (may_keep_teams_small_)
    ahead.doubts.push_back(fmt::format(
        "Its teams had only {} of {} CPUs. If the program chose that, they will not grow.",
        teams.largest, teams.cpus));
  if (run_->job.ranks.size() == 1 &&
      run_->share_of_run(run_->job.slowest().in_mpi) > threshold::worth_naming)
    ahead.doubts.emplace_back("The log lacks the ranks that this one waits for.");
  if (run_->kernel &&
      run_->share_of_work(run_->kernel->work_outside_engines) > threshold::worth_naming) {
    unreplayed_work_ = static_cast<double>(run_->kernel->work_outside_engines);
    ahead.doubts.push_back(fmt::format("Replay leaves out {} of work that no run in the log holds.",
                                       brief_time(unreplayed_work_)));
  }
}

void range_finder::doubt_slowed_work(forecast& ahead) const {
  const auto share = [this](double time) {
    return percentage(std::min(run_->share_of_work(time), 1.0));
  };
  if (slowed_.contended != 0)
    ahead.doubts.push_back(fmt::format(
        "Threads contend for cache lines or locks in {} of the work.", share(slowed_.contended)));
  if (slowed_.mapping != 0)
    ahead.doubts.push_back(fmt::format(
        "{} of the work is in page faults and mappings, in which threads slow each other down.",
        share(slowed_.mapping)));
  if (slowed_.streaming != 0)
    ahead.doubts.push_back(fmt::format("{} of the work, mostly in {}, only streams through memory, "
                                       "and gains nothing once its bandwidth is used up.",
                                       share(slowed_.streaming),
                                       commonest(slowed_.streams).substr(0, 80)));
  if (is_too_slowed_to_tell(~0U))
    ahead.slowed_by =
        run_->share_of_work(slowed_.streaming) >= threshold::most ? "memory" : "contention";
}

bool range_finder::is_too_slowed_to_tell(unsigned cores) const {
  return cores > 1 && (run_->share_of_work(slowed_.contended) >= threshold::a_good_part ||
                       run_->share_of_work(slowed_.all()) >= threshold::most);
}

double range_finder::if_slowed(double work, double time, unsigned cores) const {
  const double threads = std::max(run_->usable_engines(), 1.0);
  const double shared = std::min(slowed_.streaming + slowed_.mapping, work);
  const double most = (1 - threshold::least_work_without_contention) * (work - shared);
  // Much contention also slows the code around it, where no sample shows the cause.
  const double contended = run_->share_of_work(slowed_.contended) >= threshold::a_good_part
                               ? most
                               : std::min(slowed_.contended, most);
  const double rest = work - shared - contended;
  // One thread alone would find its lines in its own cache.
  return ratio(rest + shared / threads,
               std::max(time, rest / cores + (shared + contended) / threads));
}

/// The CPU time that went to anything but the work may or may not have held it up.
void range_finder::compare_with_run(forecast& ahead) {
  const auto time_on = [&](const replayed_run::timing& takes, double cores) {
    return replayed_->time_as_recorded(takes, cores) + replayed_->untraced() +
           run_->steps.in_tracer;
  };
  ahead.replayed = time_on(replayed_->as_it_is(), replayed_->own_cores());
  const auto elapsed = static_cast<double>(run_->elapsed());
  double slowest = ahead.replayed;
  if (run_->kernel && elapsed > threshold::within_noise * slowest) {
    const cpu_figures& kernel = *run_->kernel;
    const bool is_crowded = static_cast<double>(run_->engines()) > run_->cores();
    const std::uint64_t taken = kernel.other_programs.value_or(0) + kernel.stolen + kernel.tracer +
                                (is_crowded ? kernel.traced.spinning : 0);
    const double left =
        std::max(run_->cores() - ratio(taken, elapsed), threshold::negligible * run_->cores());
    slowest = time_on(at_worst(replayed_->as_it_is()), std::min(left, replayed_->own_cores()));
  }
  if (ahead.replayed > threshold::within_noise * elapsed)
    too_slow_ = ratio(ahead.replayed, elapsed);
  if (elapsed > threshold::within_noise * slowest && slowest > 0) too_quick_ = elapsed / slowest;
  if (too_slow_ != 1 || too_quick_ != 1)
    ahead.doubts.push_back(fmt::format("Replay on this run's cores takes {}, and the run took {}.",
                                       brief_time(ahead.replayed), brief_time(elapsed)));
}

expectation range_finder::expect(unsigned cores) {
  const auto under_one_lock = static_cast<double>(run_->work_under_lock());
  return expect(replayed_->as_it_is(), cores, replayed_->time_on(cores),
                {static_cast<double>(*run_->work), static_cast<double>(*run_->span), under_one_lock,
                 std::max(run_->finest_span, under_one_lock)});
}

expectation range_finder::expect(const replayed_run::timing& takes, unsigned cores, double time,
                                 const speedup_bounds& known) {
  const auto baseline = static_cast<double>(*run_->work);
  const double on_one = replayed_->time_on(1);
  // The span is then partly the chance of which thread had a CPU when.
  const bool is_by_chance = replayed_->shares_fairly() ||
                            (shares_a_queue_ && replayed_->pool() && run_->was_told_of_more());
  const double least_time = is_by_chance ? known.under_one_lock : known.least_time;
  const double most_as_it_is = ratio(baseline, std::max(known.work / cores, least_time));
  const double speedup = std::min(ratio(on_one, time), most_as_it_is);
  const bool is_unknown = replayed_->outgrows_pool(cores);
  const double most = is_unknown
                          ? ratio(baseline, std::max(known.work / cores, known.under_one_lock))
                          : most_as_it_is;

  double slowest = matters(unexplained_) ? replayed_->time_on(at_worst(takes), cores) : time;
  if (may_keep_teams_small_ || replayed_->shares_fairly())
    slowest = std::max(replayed_->time_as_recorded(takes, cores), slowest);
  const double quickest =
      is_unknown || matters(unproven_)
          ? replayed_->time_on(at_best(replayed_->with_pool_for(cores, takes)), cores)
          : time;
  const double all_work = on_one + unreplayed_work_;
  const double longest = (slowest + unreplayed_work_) * too_quick_;
  const double low =
      slowed_.all() != 0 ? if_slowed(all_work, longest, cores) : ratio(all_work, longest);
  const double high = ratio(all_work * too_slow_, quickest + unreplayed_work_ / cores);

  double if_shared_well = shares_a_queue_ ? most_as_it_is : 0;
  if (is_by_chance)
    if_shared_well =
        ratio(on_one, replayed_->time_as_recorded(replayed_->with_even_pool(takes), cores));

  expectation expected{cores,
                       std::nullopt,
                       std::nullopt,
                       cores == 1 ? speedup : std::min(low, speedup),
                       std::max(std::min(std::max(high, if_shared_well), most), speedup),
                       std::nullopt,
                       most};
  if (run_->has_least_speedup && slowed_.all() == 0)
    expected.least = std::min(ratio(baseline, known.work / cores + known.span), speedup);
  // A pool that would gain nothing by growing hides nothing.
  if (!is_too_slowed_to_tell(cores) &&
      (!is_unknown || expected.high < threshold::worth_a_doubling * speedup)) {
    expected.speedup = speedup;
    expected.time = ratio(on_one, speedup) + replayed_->untraced();
  }
  return expected;
}

} // namespace tscope::eventlog

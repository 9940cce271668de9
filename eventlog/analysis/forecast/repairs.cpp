// Replays the run with each of the likeliest functions, sites and locks twice as fast.
#include "analysis/forecast/parts.hpp"
#include "analysis/forecast/work_by_name.hpp"
#include "text/units.hpp"

#include <set>

namespace tscope::eventlog {
namespace {

/// Of each kind, both by work and on the critical path.
constexpr std::size_t most_of_a_kind = 3;
constexpr std::size_t most_listed = 5;
using threshold::least_gain;
constexpr double halved = 1 / repair::times;

class repair_search {
public:
  repair_search(replayed_run& replayed, std::optional<unsigned> chosen_cores)
      : replayed_(&replayed), run_(&replayed.run()), chosen_cores_(chosen_cores), all_(run_->steps),
        on_path_(run_->steps), time_(time_with(replayed.as_it_is())) {
    const replayed_run::timing& takes = replayed.as_it_is();
    for (std::uint32_t index = 0; index < takes.size(); ++index) {
      work_ += takes[index].work;
      all_.add(index, takes[index].work - takes[index].held, takes[index].held);
    }
    for (const replay::path_step& each : path_with(takes))
      on_path_.add(each.step, each.work, each.under_lock);
    by_function_ = all_.by_function();
  }

  /// A run on one core is judged by how it would go on two.
  [[nodiscard]] double cores() const {
    if (chosen_cores_) return *chosen_cores_;
    return replayed_->own_cores() > 1 ? replayed_->own_cores() : 2;
  }

  /// The first is the one with most work.
  std::vector<repair> try_functions() {
    const auto& functions = run_->steps.samples.functions();
    const auto attempt_function = [&](std::uint32_t index) {
      replay::faster_work faster;
      faster.functions[index] = halved;
      return attempt(functions[index].name, "function", faster);
    };
    const auto named = [&](work_by_name::sums all) {
      std::erase_if(all, [&](const auto& each) { return !functions[each.first].has_symbol(); });
      return all;
    };
    work_by_name::sums own_work = named(by_function_);
    const std::vector<std::uint32_t> chosen = likeliest(own_work, named(on_path_.by_function()));
    std::vector<repair> tried;
    if (chosen.empty()) return tried;
    const std::vector<std::uint32_t> callers = callers_of(chosen.front());
    const std::uint32_t hottest = greatest(by_function_, 1).front().first;
    for (const std::uint32_t index : chosen) {
      const repair one = attempt_function(index);
      // One that mostly calls others, as a thread's loop does, says less than they do.
      const bool works_itself =
          index == hottest || own_work[index] >= threshold::most * one.share * work_;
      if (works_itself && std::ranges::count(callers, index) == 0) tried.push_back(one);
    }
    for (const std::uint32_t index : callers) tried.push_back(attempt_function(index));
    return tried;
  }

  /// A whole module is no repair.
  [[nodiscard]] std::string lacking_symbols() const {
    const auto& functions = run_->steps.samples.functions();
    for (const auto& [index, work] : greatest(by_function_, most_of_a_kind))
      if (const std::string& name = functions[index].name;
          functions[index].is_module() && work >= threshold::worth_a_finding * work_)
        return fmt::format("{} has {} of the work, in code without symbols. To see its functions, "
                           "install its debug symbols or build it "
                           "with -g, and record again.",
                           name.substr(1, name.size() - 2), percentage(ratio(work, work_)));
    return "";
  }

  void try_sites(std::vector<repair>& tried) {
    work_by_name::sums in_sites;
    work_by_name::sums in_scopes;
    for (const site& each : *run_->sites) {
      in_sites[each.index] = static_cast<double>(each.figures.own_work);
      in_scopes[each.index] = static_cast<double>(each.figures.own_in_scope);
    }
    const auto try_each = [&](std::string_view kind, const std::vector<std::uint32_t>& chosen) {
      for (const std::uint32_t index : chosen) {
        // All of a program without conjunctions is outside them.
        if (index == 0 && (kind == "scope" || run_->fork_sites().empty())) continue;
        replay::faster_work faster;
        faster.sites[index] = halved;
        tried.push_back(attempt((*run_->sites)[index].name.title, kind, faster));
      }
    };
    try_each("scope", likeliest(in_scopes, on_path_.by(&replay::activity::scope)));
    try_each("site", likeliest(in_sites, on_path_.by(&replay::activity::place)));
  }

  void try_locks(std::vector<repair>& tried) {
    work_by_name::sums held;
    for (const lock_figures& each : run_->locks)
      for (const hold_figures& holds : each.holds)
        held[each.index] += static_cast<double>(holds.held);
    for (const std::uint32_t index : likeliest(held, {})) {
      const site& holder = *holder_of(*run_, index);
      replay::faster_work faster;
      faster.locks[index] = halved;
      tried.push_back(attempt(holder.index != 0 ? holder.name.title : "(unnamed)", "lock", faster));
    }
  }

  /// Like ones together.
  void try_threads(std::vector<repair>& tried) {
    std::set<std::string> kinds;
    for (const std::uint32_t chosen :
         likeliest(all_.by(&replay::activity::thread), on_path_.by(&replay::activity::thread))) {
      // One step of a build may matter where its like do not.
      const bool is_alone = run_->has_commands() &&
                            run_->share_of_work(run_->work_of(chosen)) > threshold::worth_a_finding;
      const auto word = is_alone ? &named_thread::name : &named_thread::kind;
      const std::string& kind = run_->threads[chosen].*word;
      if (!kinds.insert(kind).second) continue;
      replay::faster_work faster;
      for (std::uint32_t index = 0; index < run_->threads.size(); ++index)
        if (run_->threads[index].*word == kind) faster.threads[index] = halved;
      tried.push_back(attempt(kind, "thread", faster));
      tried.back().threads = faster.threads.size();
    }
  }

private:
  double time_with(const replayed_run::timing& takes) {
    if (chosen_cores_)
      return replayed_->untraced() +
             replayed_->time_on(replayed_->with_pool_for(*chosen_cores_, takes), *chosen_cores_);
    return replayed_->untraced() + (replayed_->own_cores() > 1
                                        ? replayed_->time_as_recorded(takes, cores())
                                        : replayed_->time_on(takes, 2));
  }

  std::vector<replay::path_step> path_with(const replayed_run::timing& takes) {
    const auto count = static_cast<unsigned>(std::ceil(cores()));
    if (!chosen_cores_) return replayed_->critical_path_on(takes, count);
    return replayed_->critical_path_on(replayed_->with_pool_for(count, takes), count);
  }

  repair attempt(const std::string& name, std::string_view kind,
                 const replay::faster_work& faster) {
    const replayed_run::timing takes = replay::amounts_with(run_->steps, faster);
    double saved = work_;
    for (const replay::amounts& each : takes) saved -= each.work;
    return {name, kind, ratio(time_, time_with(takes)), ratio(saved / (1 - halved), work_)};
  }

  [[nodiscard]] std::vector<std::uint32_t> likeliest(const work_by_name::sums& by_work,
                                                     const work_by_name::sums& on_path) const {
    std::vector<std::uint32_t> chosen;
    for (const work_by_name::sums* sums : {&by_work, &on_path})
      for (const auto& [index, time] : greatest(*sums, most_of_a_kind))
        if (time * (1 - halved) > (least_gain - 1) * time_ &&
            std::ranges::count(chosen, index) == 0)
          chosen.push_back(index);
    return chosen;
  }

  /// Where several share one helper, they are what tells the parts of the program apart.
  [[nodiscard]] std::vector<std::uint32_t> callers_of(std::uint32_t helper) const {
    const auto& functions = run_->steps.samples.functions();
    work_by_name::sums by_caller;
    double whole = 0;
    all_.for_each_stack([&](const std::vector<std::uint32_t>& stack, double work) {
      if (stack.front() != helper) return;
      whole += work;
      const auto caller = std::find_if(stack.begin() + 1, stack.end(), [&](std::uint32_t each) {
        return functions[each].is_own && functions[each].has_symbol();
      });
      if (caller != stack.end()) by_caller[*caller] += work;
    });
    const std::vector<std::uint32_t> callers = likeliest(by_caller, {});
    return !callers.empty() && by_caller[callers.front()] < threshold::sole_caller * whole
               ? callers
               : std::vector<std::uint32_t>();
  }

  replayed_run* replayed_;
  const run_figures* run_;
  std::optional<unsigned> chosen_cores_;
  work_by_name all_;
  work_by_name::sums by_function_; ///< of `all_`
  work_by_name on_path_;
  double time_;
  double work_ = 0;
};

} // namespace

best_repairs find_repairs(replayed_run& replayed, std::optional<unsigned> cores) {
  const run_figures& run = replayed.run();
  repair_search search(replayed, cores);
  best_repairs best;
  best.do_repairs_grow_pool = replayed.outgrows_pool(cores.value_or(0));
  best.lacking_symbols = search.lacking_symbols();
  best.cores_of_repairs = search.cores();
  std::vector<repair> tried = search.try_functions();
  const bool has_functions = !tried.empty();
  if (has_functions && best.lacking_symbols.empty() && tried.front().gain < least_gain)
    best.hot_in_vain = tried.front();
  search.try_locks(tried);
  search.try_sites(tried);
  if ((!has_functions || !best.lacking_symbols.empty()) && run.is_of_threads() &&
      run.contexts.alive.peak > 1)
    search.try_threads(tried);

  const auto is_serial = [](const repair& each) {
    return each.kind == "site" && each.name == site_table::serial_name;
  };
  double best_named = 1;
  for (const repair& each : tried)
    if (!is_serial(each) && each.kind != "site") best_named = std::max(each.gain, best_named);
  // "Serial code" says little beside a function or scope that gains about the same.
  std::erase_if(tried, [&](const repair& each) {
    return is_serial(each) && std::abs(each.gain / best_named - 1) < threshold::within_noise - 1;
  });
  // The most particular were tried first.
  rank_by_gain(tried);
  tried.resize(std::min(tried.size(), most_listed));
  best.repairs = std::move(tried);
  return best;
}

} // namespace tscope::eventlog

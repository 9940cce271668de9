#include "analysis/forecast/losses.hpp"

#include "analysis/forecast/parts.hpp"

namespace tscope::eventlog {
namespace {

class loss_namer {
public:
  explicit loss_namer(const run_figures& run) : run_(&run), loop_of_(loops_by_step(run.steps)) {}

  void add(const replay::path_step& one, unsigned cores) {
    const replay::activity& doing = run_->steps.activities[run_->steps.steps[one.step].activity];
    // The cores are all idle during a wait, unless others work on.
    const double in_waits = std::min(one.idle, cores * (one.hand_over + one.delay));
    const double in_work = one.idle - in_waits;
    const double working = one.under_lock + one.work;
    lost_[{loss_kind::hand_overs, ""}] +=
        in_waits * ratio(one.hand_over, one.hand_over + one.delay);
    delays_[doing.thread] += in_waits * ratio(one.delay, one.hand_over + one.delay);
    if (one.under_lock > 0) holds_[doing.lock] += in_work * ratio(one.under_lock, working);
    if (one.work == 0) return;
    const bool is_alone = cores - ratio(in_work, working) < 1 + threshold::a_good_part;
    const replay::loop* around = loop_of_[one.step];
    const loss_kind kind = is_alone || (around != nullptr && is_mostly_alone(*around))
                               ? loss_kind::serial
                               : loss_kind::imbalance;
    by_work_[{kind, group_of(one.step, doing), place_of(doing, around), doing.thread}] +=
        in_work * ratio(one.work, working);
  }

  lost_times finish() && {
    for (const auto& [lock, time] : holds_) {
      const site* holder = holder_of(*run_, lock);
      lost_[{loss_kind::lock,
             holder != nullptr && holder->index != 0 ? holder->name.described() : ""}] += time;
    }
    const site* waits = site_of_waits();
    for (const auto& [thread, time] : delays_)
      lost_[{loss_kind::io, waits != nullptr ? waits->name.described() : name_of_thread(thread)}] +=
          time;
    name_work();
    std::erase_if(lost_, [](const auto& each) { return each.second <= 0; });
    return std::move(lost_);
  }

private:
  struct work_key {
    loss_kind kind;
    std::uint32_t group;
    std::uint32_t place;
    std::uint32_t thread;

    auto operator<=>(const work_key&) const = default;
  };

  /// The thread's other samples may be of its parallel work, so they name nothing here.
  [[nodiscard]] std::uint32_t group_of(std::uint32_t index, const replay::activity& doing) const {
    const replay::step& its = run_->steps.steps[index];
    return its.sample_group != replay::none
               ? its.sample_group
               : run_->steps.samples.group_of_size(doing.base_key(), its.size_class);
  }

  static std::uint32_t place_of(const replay::activity& doing, const replay::loop* around) {
    if (around != nullptr) return around->region->index;
    return doing.place != 0 ? doing.place : doing.scope;
  }

  [[nodiscard]] std::string name_of_thread(std::uint32_t thread) const {
    return thread > thread_table::others ? run_->one_in_words(run_->threads[thread].kind) : "";
  }

  /// The site of the longest waits for the outside world that hold others up, or null.
  [[nodiscard]] const site* site_of_waits() const {
    const auto weight_of = [](const wait_figures& row) {
      return row.stalled + row.wait.total - row.idle;
    };
    const wait_figures* longest = nullptr;
    for (const wait_figures& row : run_->waits.rows)
      if ((row.why.is_for_outside_world() || row.why.status == stop_status::sleep) &&
          row.place->index != 0 && weight_of(row) > (longest != nullptr ? weight_of(*longest) : 0))
        longest = &row;
    return longest != nullptr ? longest->place : nullptr;
  }

  /// A loop is at fault for its imbalance. Other work goes by its function, if one stands out.
  void name_work() {
    const replay::sample_table& samples = run_->steps.samples;
    std::map<std::uint32_t, std::map<std::uint32_t, double>> functions_of;
    for (const auto& [key, time] : by_work_) functions_of[key.group];
    samples.for_each_share([&](std::uint32_t group, std::uint32_t stack, double share) {
      if (functions_of.contains(group) && !samples.stacks()[stack].empty())
        functions_of[group][samples.stacks()[stack].front()] += share;
    });
    for (const auto& [key, time] : by_work_) {
      double left = time;
      if (key.kind == loss_kind::serial || key.place == 0)
        for (const auto& [function, share] : functions_of[key.group]) {
          if (share < threshold::a_good_part) continue;
          lost_[{key.kind, samples.functions()[function].name}] += share * time;
          left -= share * time;
        }
      if (left > threshold::negligible * time)
        lost_[{key.kind, key.place != 0 ? (*run_->sites)[key.place].name.described()
                                        : name_of_thread(key.thread)}] += left;
    }
  }

  const run_figures* run_;
  std::vector<const replay::loop*> loop_of_;
  std::map<work_key, double> by_work_;
  std::map<std::uint32_t, double> holds_;  ///< by lock
  std::map<std::uint32_t, double> delays_; ///< by thread
  lost_times lost_;
};

} // namespace

lost_times idle_time_on(replayed_run& replayed, const replayed_run::timing& takes, unsigned cores) {
  loss_namer namer(replayed.run());
  for (const replay::path_step& each : replayed.critical_path_on(takes, cores))
    namer.add(each, cores);
  lost_times lost = std::move(namer).finish();
  if (replayed.in_gc() > 0) lost[{loss_kind::gc, ""}] = (cores - 1) * replayed.in_gc();
  return lost;
}

} // namespace tscope::eventlog

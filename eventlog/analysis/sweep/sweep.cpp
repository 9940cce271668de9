#include "analysis/sweep/sweep.hpp"

#include "analysis/sweep/slowdowns.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

namespace tscope::eventlog {
namespace {

class point_maker {
public:
  /// Both must outlive it.
  point_maker(const run_reading& on_one, const run_reading& widest)
      : on_one_(&on_one), slowed_(on_one, widest) {}

  [[nodiscard]] const slowdowns& slowed() const { return slowed_; }

  /// The point has its run, and its measurement if there is one.
  void complete(sweep_point& point) const {
    const run_reading& run = point.run;
    const replay_reading& replayed = *run.replayed;
    const double growth = slowed_.growth_in(run);
    // What is left of the difference in work is the machine's noise.
    point.time_on_one =
        on_one_->replayed->on_one.value + run.work->value - growth - on_one_->work->value;
    const double on_one = replayed.on_one.value;
    const time_range plain{ratio(on_one, replayed.high), ratio(on_one, replayed.speedup.value),
                           ratio(on_one, replayed.low)};
    const time_range contended =
        point.measured ? plain : slowed_.with_contention(run, without_doubtful_growth(run, plain));
    const time_range times = point.measured ? plain : slowed_.with_memory(run, contended);

    const double speedup = ratio(point.time_on_one, times.expected);
    const double of_work =
        growth != 0 ? std::hypot(run.work->relative_error(), on_one_->work->relative_error()) : 0;
    point.expected = {
        speedup, std::pow(speedup * std::hypot(replayed.speedup.relative_error(), of_work), 2)};
    if (!point.measured) {
      // Replay knows no cost of running side by side, and agrees with real runs only so far.
      point.low =
          std::min(ratio(point.time_on_one, times.longest), speedup) / threshold::within_noise;
      const double with_noise = speedup + threshold::errors_of_noise * point.expected.error();
      point.high = std::max({ratio(point.time_on_one, times.shortest),
                             std::min<double>(with_noise, run.cores), speedup});
    }

    lost_times known = grown_work(run);
    known[{loss_kind::grown_work, contention_name()}] +=
        run.cores * (contended.expected - plain.expected);
    known[{loss_kind::grown_work, "memory's bandwidth in " + slowed_.stream()}] +=
        run.cores * (times.expected - contended.expected);
    point.lost = account_for(run.cores * point.time() - point.time_on_one, std::move(known), run);
  }

  /// Where contention sets the pace, faster code elsewhere gains nothing.
  [[nodiscard]] std::vector<repair> repairs_at(const sweep_point& point) const {
    const run_reading& run = point.run;
    const double plain = ratio(run.replayed->on_one.value, run.replayed->speedup.value);
    const double contended = slowed_.contention_in(run) / run.cores;
    const auto priced = [&](double time) {
      return point.measured ? time : slowed_.with_contention(run, {time, time, time}).expected;
    };
    const double now = priced(plain);
    const double for_memory =
        point.measured ? 0 : slowed_.with_memory(run, {now, now, now}).expected - now;
    std::vector<repair> all = run.replayed->best.repairs;
    // Nor does the code that waits for the line.
    for (repair& each : all)
      each.gain = ratio(now + for_memory,
                        priced(contended + (plain - contended) / each.gain) +
                            for_memory / (each.name == slowed_.stream() ? repair::times : 1));
    if (slowed_.has_contention())
      all.push_back({slowed_.contention().name, "contention",
                     ratio(now + for_memory, plain - contended + for_memory),
                     ratio(slowed_.contention_in(run), run.work->value)});
    rank_by_gain(all);
    return all;
  }

private:
  [[nodiscard]] std::string contention_name() const {
    return "contention for " + slowed_.contention().name;
  }

  /// Threads that take turns on a CPU lose their caches, which they would not on cores of their
  /// own.
  [[nodiscard]] time_range without_doubtful_growth(const run_reading& run, time_range times) const {
    const double doubtful = std::max(slowed_.growth_in(run) - slowed_.contention_in(run), 0.0);
    times.shortest *= 1 - ratio(doubtful, run.work->value);
    return times;
  }

  /// What contention does not explain goes to the functions whose time changed that way.
  [[nodiscard]] lost_times grown_work(const run_reading& run) const {
    lost_times grown{{{loss_kind::grown_work, contention_name()}, slowed_.contention_in(run)}};
    const double growth = slowed_.growth_in(run) - slowed_.contention_in(run);
    std::vector<change> parts = changed_parts(*on_one_, run);
    std::erase_if(parts, [&](const change& each) {
      return each.kind != "function" || each.rise().value * growth <= 0;
    });
    double named = 0;
    for (const change& each : parts) named += each.rise().value;
    const double share = std::min(ratio(growth, named), 1.0);
    for (const change& each : parts)
      grown[{loss_kind::grown_work, each.name}] += share * each.rise().value;
    grown[{loss_kind::grown_work, ""}] += growth - share * named;
    return grown;
  }

  const run_reading* on_one_;
  slowdowns slowed_;
};

std::string on_cores(const sweep_point& point) {
  return fmt::format("{}{} x on {} cores", point.measured ? "" : "about ",
                     multiple(point.speedup()), point.cores());
}

bool is_slower(const sweep_point& one, const sweep_point& than) {
  return threshold::worth_a_doubling * one.speedup() < than.speedup() && one.high < than.speedup();
}

std::string verdict_on(const sweep& whole) {
  const sweep_point& last = whole.points.back();
  if (whole.points.size() == 1) return "";
  // The last that gains on the best before it what each doubling since the count before has to.
  const sweep_point* best = &whole.points.front();
  for (const sweep_point* each = best + 1; each <= &last; ++each) {
    // A dip in one forecast is more likely a disturbed run.
    if (is_slower(*each, *best) && (each->measured || is_slower(last, *best)))
      return (best->cores() != 1 ? "It reaches " + on_cores(*best) + ", and then gets slower: "
                                 : "It gets slower on more cores: ") +
             on_cores(*each) + (each != &last ? ". It ends at " + on_cores(last) : "") + ".";
    if (each->speedup() >
        best->speedup() * std::pow(threshold::worth_a_doubling,
                                   std::log2(ratio(each->cores(), (each - 1)->cores()))))
      best = each;
  }
  if (last.speedup() < threshold::most * best->speedup())
    return "It reaches " + on_cores(*best) + ", and may then get slower: " + on_cores(last) + ".";
  if (best == &last) return "It still gains at the last count, with " + on_cores(last) + ".";
  return best->cores() != 1 ? "It reaches " + on_cores(*best) + ", and more gain little."
                            : "It gains next to nothing from more cores.";
}

/// Cold caches cost time, but not so much work.
std::string doubt_of_repeats(const sweep_runs& runs, const sweep& whole) {
  const sweep_point& first = whole.points[whole.widest_measured];
  const double share = ratio(first.run.work->value, runs.at(first.cores()).front().work->value);
  if (share >= threshold::a_good_part) return "";
  return fmt::format(
      " But later runs did only {} of the first one's work, as in a build that is up "
      "to date. Undo each run with --prepare.",
      percentage(share));
}

void note_threads(sweep& whole) {
  const sweep_point& last = whole.points.back();
  if (last.run.as_cpus != last.cores()) {
    const auto first = std::ranges::find_if(
        whole.points, [](const sweep_point& each) { return each.run.as_cpus != each.cores(); });
    whole.notes.push_back(
        fmt::format("When told of {} CPUs it was too slow here, as threads that spin are. So from "
                    "there on the forecast is from the run for {}.",
                    first->cores(), first->run.as_cpus));
  } else if (last.cores() > 1 && last.run.most_alive <= whole.points.front().run.most_alive &&
             std::cmp_less(last.run.most_alive, last.cores())) {
    whole.notes.push_back(
        fmt::format("It starts no more threads when told of {} CPUs than of 1. If an argument sets "
                    "their number, write {{cores}} there. If a variable does, unset it.",
                    last.cores()));
  } else if (std::cmp_less(last.run.most_alive, last.cores())) {
    whole.notes.push_back(fmt::format("When told of {} CPUs, it never has more than {} threads.",
                                      last.cores(), last.run.most_alive));
  }
}

void note_forecast(sweep& whole, const slowdowns& slowed) {
  const sweep_point& last = whole.points.back();
  if (last.measured) return;
  if (whole.widest_measured == 0)
    whole.notes.emplace_back(
        "With one CPU, nothing shows whether its threads slow each other down.");
  if (slowed.streaming_share() != 0)
    whole.notes.push_back(
        fmt::format("{} of the work, mostly in {}, streams through memory. What that gains depends "
                    "on the other machine's bandwidth, so go by the range.",
                    percentage(slowed.streaming_share()), slowed.stream()));
  else if (whole.points.front().run.outgrows_caches &&
           last.cores() > threshold::cores_that_fill_memory)
    whole.notes.emplace_back("Its data outgrows the caches, so the range allows for a machine "
                             "whose memory cannot keep up.");
  for (const std::string& each : last.run.replayed->doubts)
    whole.notes.push_back(fmt::format("In the run for {} cores: {}", last.cores(), each));
}

} // namespace

std::vector<loss> sweep_point::losses() const {
  std::vector<loss> all;
  for (const auto& [cause, lost_time] : lost)
    all.push_back({cause.first, cause.second, ratio(lost_time, time())});
  std::ranges::stable_sort(all, std::greater{}, &loss::speedup_lost);
  return all;
}

double sweep_point::speedup_lost_to(loss_kind kind) const {
  return ratio(time_lost_to(kind, lost), time());
}

const sweep_point* sweep::at(unsigned cores) const {
  const auto found = std::ranges::find(points, cores, &sweep_point::cores);
  return found != points.end() ? &*found : nullptr;
}

measured_speedup speedup_between(std::span<const run_reading> on_one,
                                 std::span<const run_reading> on_more) {
  const auto time_of = [](const run_reading& run) { return run.elapsed.value - run.untraced; };
  std::vector<double> speedups;
  for (std::size_t round = 0; round < std::min(on_one.size(), on_more.size()); ++round)
    speedups.push_back(ratio(time_of(on_one[round]), time_of(on_more[round])));
  return {estimate::from(speedups), {std::ranges::min(speedups), std::ranges::max(speedups)}};
}

sweep sweep_of(const sweep_runs& runs, std::optional<unsigned> focus) {
  sweep whole;
  for (const auto& [cores, its] : runs) {
    sweep_point& point = whole.points.emplace_back(sweep_point{typical_of(its), its.size()});
    if (cores <= focus.value_or(cores)) whole.focus = whole.points.size() - 1;
    if (!point.run.is_measured()) continue;
    whole.widest_measured = whole.points.size() - 1;
    const measured_speedup timed = speedup_between(runs.at(1), its);
    point.measured = timed.median;
    point.spread = timed.spread;
    // Tracing changes a speedup a little.
    const double doubt = cores > 1 ? threshold::within_noise : 1;
    const double noise = cores > 1 ? threshold::errors_of_noise * timed.median.error() : 0;
    point.low = std::min(timed.spread.front(), timed.median.value - noise) / doubt;
    point.high = std::max(
        timed.spread.back(),
        std::min<double>(doubt * std::max(timed.spread.back(), timed.median.value + noise), cores));
  }
  const point_maker maker(whole.points.front().run, whole.points[whole.widest_measured].run);
  for (sweep_point& each : whole.points) maker.complete(each);
  whole.repairs = maker.repairs_at(whole.points[whole.focus]);
  whole.verdict = verdict_on(whole) + doubt_of_repeats(runs, whole);
  // Under a quota of less than one CPU, no count is measured.
  if (const std::optional<estimate>& widest = whole.points[whole.widest_measured].measured;
      widest && widest->relative_error() > threshold::worth_naming)
    whole.notes.emplace_back("The times vary much from run to run, so all figures are rough. More "
                             "--runs or a quieter machine would help.");
  note_threads(whole);
  note_forecast(whole, maker.slowed());
  return whole;
}

} // namespace tscope::eventlog

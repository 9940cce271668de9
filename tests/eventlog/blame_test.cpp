// Span, blame and the critical path of threads, against plain calculations, a nanosecond at a time.
#include "analysis/findings/run_summary.hpp"
#include "analysis/run/run_meter.hpp"
#include "reader/time_order.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/modelled_log.hpp"
#include "tests/support/simulated_pipeline.hpp"
#include "tests/support/tool_checks.hpp"
#include "timeline/slices/slicer.hpp"

#include <fmt/format.h>
#include <rule_list.hpp>

#include <random>
#include <ranges>

using namespace tscope::testing;

namespace {

namespace logs = tscope::eventlog;
using pipeline_wait = simulated_pipeline::wait;
using times_by_name = std::map<std::string, std::uint64_t>;

class plain_calculation {
public:
  explicit plain_calculation(const simulated_pipeline& run) : run_(&run) {}

  [[nodiscard]] std::uint64_t span() const {
    std::uint64_t longest = 0;
    for (unsigned thread = 0; thread < run_->ends.size(); ++thread)
      longest = std::max(chain_to(thread, run_->ends[thread]), longest);
    return longest;
  }

  /// By the site of the wait, and its cause.
  [[nodiscard]] times_by_name blame() const {
    times_by_name sums;
    for (const pipeline_wait& each : run_->waits)
      for (std::uint64_t time = each.from; time < end_of(each); ++time)
        ++sums[each.site + " " + cause_of(each, time)];
    return sums;
  }

  /// By the site of the hold that ends next, or after the last of those, of that one.
  [[nodiscard]] times_by_name waiting_by_holder(logs::time_window window = {}) const {
    times_by_name sums;
    for (const pipeline_wait& each : run_->waits)
      for (std::uint64_t time = each.from; each.lock != 0 && time < each.resumed_at; ++time)
        if (window.has(time))
          ++sums[hold_ending_after(each.lock, std::min(time, each.woken_at - 1)).site];
    return sums;
  }

  [[nodiscard]] std::uint64_t most_under_one_lock() const {
    std::map<unsigned, std::uint64_t> sums{{0, 0}};
    for (const simulated_pipeline::hold& each : run_->holds) sums[each.lock] += each.to - each.from;
    return std::ranges::max(sums | std::views::values);
  }

  [[nodiscard]] times_by_name path() const {
    times_by_name sums;
    auto thread = static_cast<unsigned>(std::ranges::max_element(run_->ends) - run_->ends.begin());
    std::uint64_t time = run_->ends[thread];
    while (const pipeline_wait* last = last_wait(thread, time)) {
      sums[simulated_pipeline::name_of(thread)] += time - last->woken_at;
      thread = last->waker;
      time = last->woken_at;
    }
    sums[simulated_pipeline::name_of(thread)] += time;
    return sums;
  }

private:
  static std::uint64_t end_of(const pipeline_wait& one) {
    return one.lock != 0 ? one.resumed_at : one.woken_at;
  }

  [[nodiscard]] const pipeline_wait* last_wait(unsigned thread, std::uint64_t before) const {
    const pipeline_wait* last = nullptr;
    for (const pipeline_wait& each : run_->waits)
      if (each.thread == thread && each.resumed_at <= before) last = &each;
    return last;
  }

  [[nodiscard]] const simulated_pipeline::hold& hold_ending_after(unsigned lock,
                                                                  std::uint64_t time) const {
    return *std::ranges::find_if(
        run_->holds, [&](const auto& each) { return each.lock == lock && each.to > time; });
  }

  [[nodiscard]] std::uint64_t chain_to(unsigned thread, std::uint64_t time) const {
    const pipeline_wait* last = last_wait(thread, time);
    if (last == nullptr) return time;
    const auto [known, is_new] = chains_.try_emplace(last);
    if (is_new)
      known->second = std::max(chain_to(thread, last->from),
                               last->lock == 0 ? chain_to(last->waker, last->woken_at) : 0);
    return known->second + time - last->resumed_at;
  }

  [[nodiscard]] std::string cause_of(const pipeline_wait& one, std::uint64_t time) const {
    const std::string waker = simulated_pipeline::name_of(one.waker);
    if (one.lock != 0) return waker + hold_ending_after(one.lock, one.woken_at - 1).site;
    const pipeline_wait* earlier = last_wait(one.waker, one.woken_at);
    return earlier != nullptr && earlier->from <= time && time < end_of(*earlier)
               ? cause_of(*earlier, time)
               : waker;
  }

  const simulated_pipeline* run_;
  mutable std::map<const pipeline_wait*, std::uint64_t> chains_;
};

/// A log in memory, and its figures.
struct measured_pipeline {
  explicit measured_pipeline(const std::string& bytes, logs::time_window window = {})
      : source(bytes) {
    meter.start(facts, window);
    for (const event* each = events.next(); each != nullptr && meter.add(*each);)
      each = events.next();
    run = meter.finish();
    events.rewind();
  }

  logs::memory_source source;
  logs::scanner log{source};
  logs::log_facts facts{log.declared()};
  logs::run_meter meter;
  logs::time_order events{log, {}, [this](const event& each) {
                            facts.add(each);
                            meter.preview(each);
                          }};
  logs::run_figures run;
};

times_by_name waiting_by_holder_in(const logs::run_figures& run) {
  times_by_name sums;
  for (const logs::lock_figures& lock : run.locks)
    for (const logs::hold_figures& each : lock.holds)
      if (each.waiting_caused != 0) sums[each.place->name.title] += each.waiting_caused;
  return sums;
}

/// Each wait as "context from to waker", as the page's slices and the analysis have it.
struct wait_lister final : logs::timeline::slice_sink {
  void add(std::uint32_t context, std::uint64_t from, std::uint64_t to, std::uint32_t waker) {
    if (from != to) waits.insert(fmt::format("{} {} {} {}", context, from, to, waker));
  }

  void on_slice(const logs::timeline::slice& ended) override {
    if (is_wait(ended.doing)) add(ended.context, ended.from, ended.to, ended.by.context);
  }

  void on(const logs::graph::wait_ended& ended) {
    if (ended.cause != nullptr)
      add(ended.of->number, ended.wait.from,
          ended.of->why.is_lock() ? ended.wait.to : ended.cause->time, ended.cause->by->number);
  }

  std::set<std::string> waits;
};

void check_against_plain_calculation(const logs::run_figures& run, const plain_calculation& plain) {
  CHECK(run.span == plain.span());
  CHECK(run.work_under_lock() == plain.most_under_one_lock());
  CHECK(run.contexts.unexplained_waits == 0);

  times_by_name blame;
  for (const logs::wait_figures& row : run.waits.rows)
    for (const auto& [cause, time] : row.causes)
      if (time != 0)
        blame[row.place->name.title + " " + run.threads[cause.thread].name +
              (cause.hold != nullptr ? cause.hold->name.title : "")] += time;
  CHECK(blame == plain.blame());

  CHECK(waiting_by_holder_in(run) == plain.waiting_by_holder());

  times_by_name path;
  REQUIRE(run.critical.has_value());
  for (const logs::thread_on_path& each : run.critical->threads)
    path[run.threads[each.thread].name] = each.time;
  CHECK(path == plain.path());
}

} // namespace

TEST_SUITE_BEGIN("blame");

TEST_CASE("on random pipelines with locks, span, blame and the critical path are exact") {
  std::size_t waits_for_locks = 0;
  for (unsigned seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    const simulated_pipeline program(seed);
    check_against_plain_calculation(measured_pipeline(program.log).run, plain_calculation(program));
    waits_for_locks += static_cast<std::size_t>(
        std::ranges::count_if(program.waits, [](const auto& each) { return each.lock != 0; }));
  }
  CHECK(waits_for_locks > 200);
}

TEST_CASE("in a random window, each moment of a wait for a lock goes to the same holder") {
  for (unsigned seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    const simulated_pipeline program(seed);
    std::mt19937 random(seed);
    const std::uint64_t end = std::ranges::max(program.ends);
    const std::uint64_t from = random() % (end / 2);
    // A wait that has been given its lock, and has yet to run, has no hold to come.
    std::uint64_t to = from + 1 + random() % (end / 2);
    const auto is_in_hand_over = [&](std::uint64_t time) {
      return std::ranges::any_of(program.waits, [&](const pipeline_wait& each) {
        return each.lock != 0 && each.woken_at <= time && time <= each.resumed_at;
      });
    };
    while (is_in_hand_over(to)) ++to;
    CHECK(waiting_by_holder_in(measured_pipeline(program.log, {from, to}).run) ==
          plain_calculation(program).waiting_by_holder({from, to}));
  }
}

TEST_CASE("the page, the Chrome trace and the analysis give one account of every wait") {
  for (unsigned seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    const simulated_pipeline program(seed);
    wait_lister truth;
    for (const pipeline_wait& each : program.waits)
      truth.add(each.thread + 1, each.from, each.lock != 0 ? each.resumed_at : each.woken_at,
                each.waker + 1);
    REQUIRE(!truth.waits.empty());

    wait_lister of_analysis;
    modelled_log(program.log).play_graph(of_analysis);
    CHECK(of_analysis.waits == truth.waits);

    wait_lister of_page;
    measured_pipeline log(program.log);
    logs::timeline::slicer slices(log.facts, 0, of_page);
    while (const event* each = log.events.next()) slices.add(*each);
    slices.finish(log.facts.end_time());
    CHECK(of_page.waits == truth.waits);

    const strings in_chrome =
        workbench(program.log)
            .lines(
                R"sh(ts-dump --format chrome log | jq -r '.traceEvents[] | select(.cat == "wait") | )sh"
                R"sh("\(.args.context) \(.ts * 1000 | round) \((.ts + .dur) * 1000 | round) \(.args.waker)"')sh");
    CHECK(std::set(in_chrome.begin(), in_chrome.end()) == truth.waits);
  }
}

TEST_CASE("findings do not depend on the order of the rules") {
  std::size_t found = 0;
  for (unsigned seed = 0; seed < 20; ++seed) {
    const simulated_pipeline program(seed);
    const measured_pipeline log(program.log);
    const logs::run_summary run(log.run);
    auto shuffled = logs::rules::all;
    std::ranges::shuffle(shuffled, std::mt19937(seed));
    CHECK(std::ranges::equal(logs::findings_by(shuffled, run, run.ahead), run.ranked_findings, {},
                             &logs::finding::text, &logs::finding::text));
    found += run.ranked_findings.size();
  }
  CHECK(found > 10);
}

TEST_SUITE_END();

// The simulator, the times of loops and the thinning of the graph, each against a plain
// calculation.
#include "analysis/replay/scenario.hpp"
#include "analysis/replay/simulator.hpp"
#include "analysis/replay/step_store.hpp"
#include "tests/support/checks.hpp"

#include <random>

namespace replay_test {
namespace {

using namespace tscope::eventlog::replay;

constexpr std::uint32_t of_thread = 0;
constexpr std::uint32_t of_task = 1;
constexpr std::uint32_t of_first_lock = 2;

struct graph_recipe {
  bool has_tasks = false;
  bool has_threads = false;
  bool has_delays = false;
  bool has_locks = false;
};

step_graph random_graph(unsigned seed, graph_recipe with) {
  std::mt19937 random(seed);
  const auto below = [&](std::size_t limit) {
    return static_cast<std::uint32_t>(random() % limit);
  };
  const auto some_time = [&] { return 1 + static_cast<double>(random()) / 4096; };
  step_graph graph;
  graph.activities = {{}, {.is_task = true}, {.lock = 0}, {.lock = 1}};
  for (std::uint32_t index = 0; index < 60; ++index) {
    step& fresh = graph.steps.emplace_back();
    if (index != 0) fresh.after.own = index - 1 - below(std::min(index, 12U));
    if (index != 0 && below(3) == 0) fresh.after.other = below(index);
    fresh.takes.work = fresh.takes.span = some_time();
    fresh.activity = with.has_tasks && (!with.has_threads || below(2) == 0) ? of_task : of_thread;
    // Each hold follows a step of its own, so that no two ask for the lock at one moment.
    if (with.has_locks && index % 2 == 1) {
      fresh = {{.own = index - 1}, of_first_lock + below(2), fresh.takes};
      fresh.takes.held = fresh.takes.work;
    } else if (with.has_locks && index != 0) {
      fresh.after = {.own = fresh.after.own | 1U};
    }
    if (with.has_delays && fresh.takes.held == 0 && below(4) == 0) fresh.takes.delay = some_time();
  }
  return graph;
}

std::vector<amounts> amounts_of(const step_graph& graph) {
  std::vector<amounts> all;
  all.reserve(graph.steps.size());
  for (const step& each : graph.steps) all.push_back(each.takes);
  return all;
}

/// It looks at every step at every moment, and its locks block.
class plain_simulator {
public:
  plain_simulator(const step_graph& graph, unsigned cores)
      : graph_(&graph), cores_(cores), left_(amounts_of(graph)), states_(left_.size()) {}

  double run() {
    while (std::ranges::count(states_, state::ended) != std::ssize(states_)) {
      start_what_can();
      go_to_next_end();
    }
    return now_;
  }

private:
  enum class state : std::uint8_t { waiting, queued, started, ended };

  [[nodiscard]] std::size_t started_of(std::uint32_t activity) const {
    std::size_t count = 0;
    for (std::size_t index = 0; index < states_.size(); ++index)
      if (states_[index] == state::started && graph_->steps[index].activity == activity) ++count;
    return count;
  }

  void start_what_can() {
    const auto has_ended = [&](std::uint32_t index) {
      return index == none || states_[index] == state::ended;
    };
    for (std::size_t index = 0; index < states_.size(); ++index) {
      const step& each = graph_->steps[index];
      if (states_[index] != state::waiting || !has_ended(each.after.own) ||
          !has_ended(each.after.other))
        continue;
      if (each.activity >= of_first_lock) {
        states_[index] = state::queued;
        queue_.push_back(index);
      } else if (each.activity == of_thread || started_of(of_task) < cores_) {
        states_[index] = state::started;
      }
    }
    for (const std::size_t index : queue_)
      if (states_[index] == state::queued && started_of(graph_->steps[index].activity) == 0)
        states_[index] = state::started;
  }

  void go_to_next_end() {
    double working = 0;
    for (std::size_t index = 0; index < states_.size(); ++index)
      if (states_[index] == state::started && left_[index].delay == 0) ++working;
    const double slowdown = std::max(working / cores_, 1.0);
    const auto time_left = [&](const amounts& left) {
      return left.delay != 0 ? left.delay : left.work * slowdown;
    };
    double pause = 1e18;
    for (std::size_t index = 0; index < states_.size(); ++index)
      if (states_[index] == state::started) pause = std::min(time_left(left_[index]), pause);
    now_ += pause;
    for (std::size_t index = 0; index < states_.size(); ++index) {
      if (states_[index] != state::started) continue;
      amounts& left = left_[index];
      if (left.delay != 0)
        left.delay -= pause;
      else if (time_left(left) == pause)
        states_[index] = state::ended;
      else
        left.work -= pause / slowdown;
    }
  }

  const step_graph* graph_;
  unsigned cores_;
  std::vector<amounts> left_;
  std::vector<state> states_;
  std::vector<std::size_t> queue_;
  double now_ = 0;
};

doctest::Approx exactly(double value) {
  return doctest::Approx(value).epsilon(1e-9).scale(0);
}

double time_on(const step_graph& graph, double cores) {
  return simulator(graph).run(amounts_of(graph), cores);
}

/// The greatest sum over the blocks that a static schedule gives.
double plain_static_time(const std::vector<double>& iterations, std::size_t threads) {
  double longest = 0;
  std::size_t next = 0;
  for (std::size_t thread = 0; thread < threads; ++thread) {
    const std::size_t size =
        iterations.size() / threads + (thread < iterations.size() % threads ? 1 : 0);
    double sum = 0;
    for (const std::size_t end = next + size; next < end; ++next) sum += iterations[next];
    longest = std::max(sum, longest);
  }
  return longest;
}

double time_for(const loop& shape, std::uint64_t threads) {
  return time_of(shape, shape.members, threads, sharing::by_its_schedule);
}

TEST_SUITE_BEGIN("replay");

TEST_CASE("on random graphs it takes the work on one core, the span on enough, and lies between "
          "the bounds") {
  for (unsigned seed = 0; seed < 90; ++seed) {
    CAPTURE(seed);
    const step_graph graph =
        random_graph(seed, {.has_tasks = seed % 3 != 0, .has_threads = seed % 3 != 1});
    double work = 0;
    for (const step& each : graph.steps) work += each.takes.work;
    const double span =
        longest_path(graph.steps, [&](std::size_t index) { return graph.steps[index].takes.work; });
    CHECK(time_on(graph, 1) == exactly(work));
    CHECK(time_on(graph, 60) == exactly(span));
    for (const double cores : {2, 3, 5, 8}) {
      CHECK(time_on(graph, cores) >= 0.999999 * std::max(work / cores, span));
      CHECK(time_on(graph, cores) <= work / cores + span);
    }
  }
}

TEST_CASE("it matches a plain simulator, for tasks, threads, waits and locks") {
  for (unsigned seed = 0; seed < 45; ++seed) {
    CAPTURE(seed);
    const step_graph mixed = random_graph(seed, {seed % 3 != 0, seed % 3 != 1, true});
    for (const unsigned cores : {1U, 2U, 3U, 7U})
      CHECK(time_on(mixed, cores) == exactly(plain_simulator(mixed, cores).run()));
    const step_graph locking = random_graph(seed, {false, true, true, true});
    CHECK(time_on(locking, 60) == exactly(plain_simulator(locking, 60).run()));
  }
}

TEST_CASE("a hand-over costs only where it leaves a core idle") {
  step_graph graph;
  graph.activities = {{}, {.is_task = true}};
  graph.costs = {.wake_up = 5, .barrier = 0, .steal = 7};
  graph.steps = {{{}, of_thread, {100, 100}},
                 {{none, 0, hand_over::wake_up}, of_thread, {100, 100}}};
  CHECK(time_on(graph, 1) == 200);
  CHECK(time_on(graph, 2) == 205);

  graph.steps[1] = {{.own = 0}, of_task, {100, 100}};
  graph.steps.push_back(graph.steps[1]);
  CHECK(time_on(graph, 1) == 300);
  CHECK(time_on(graph, 2) == 207);
  // The owner takes it back before the thief comes.
  graph.steps[1].takes = {3, 3};
  CHECK(time_on(graph, 2) == 203);
}

TEST_CASE("a static loop is split again as its schedule would split it") {
  std::mt19937 random(1);
  for (unsigned round = 0; round < 300; ++round) {
    const std::size_t count = 1 + random() % 100;
    const std::size_t recorded = 1 + random() % 9;
    loop shape;
    shape.iterations = count;
    std::vector<double> iterations;
    for (std::size_t member = 0; member < recorded; ++member) {
      const std::size_t size = count / recorded + (member < count % recorded ? 1 : 0);
      const auto each = static_cast<double>(1 + random() % 50);
      iterations.insert(iterations.end(), size, each);
      shape.members.push_back({each * static_cast<double>(size)});
    }
    for (const std::size_t threads : {1U, 2U, 3U, 8U, 64U, 200U})
      CHECK(time_for(shape, threads) == exactly(plain_static_time(iterations, threads)));
  }
}

TEST_CASE("a dynamic loop's chunks go to the first free thread, in their order") {
  loop shape;
  shape.members = {{130}};
  for (const double work : {10, 10, 10, 100}) shape.chunks.push_back({0, 1, 1, work, work});
  CHECK(time_for(shape, 2) == exactly(110));
  CHECK(time_for(shape, 4) == exactly(100));
  shape.chunks = {{0, 13, 13, 130, 10}};
  CHECK(time_for(shape, 4) == exactly(40));
  // The first of a guided loop has an even share of the iterations, here the dearest.
  shape.is_guided = true;
  shape.chunks = {{0, 1, 50, 100, 100}, {0, 9, 50, 30, 10}};
  shape.members = {{100}, {30}};
  CHECK(time_for(shape, 4) == exactly(50));
}

TEST_CASE("a larger team works while one of it holds a lock") {
  step_graph graph;
  graph.activities = {{}, {.lock = 0}};
  const tscope::eventlog::site region;
  loop& shape = graph.loops.emplace_back();
  shape.region = &region;
  shape.members = {{600}};
  for (std::uint32_t index = 0; index < 200; ++index) {
    graph.steps.push_back(
        {{.own = index - 1}, index % 2, index % 2 == 0 ? amounts{5, 5} : amounts{1, 1, 0, 1}});
    shape.steps.push_back({0, index});
  }
  for (const auto& [cores, time] : {std::pair{1U, 600}, {4U, 150}, {64U, 100}}) {
    std::vector<amounts> takes = amounts_of(graph);
    resize_teams(graph, {cores}, takes);
    CHECK(simulator(graph).run(takes, cores) == exactly(time));
  }
}

TEST_CASE("samples of short steps go by the steps' size, where there are enough") {
  sample_table samples;
  for (unsigned count = 0; count < sample_table::enough; ++count)
    samples.count_in_activity(1, size_class_of(2e6), 0);
  samples.count_in_activity(1, size_class_of(5e5), 1);
  const auto share_of_first_stack = [&](double work) {
    double found = 0;
    samples.for_each_share([&](std::uint32_t group, std::uint32_t stack, double share) {
      if (stack == 0 && group == samples.group_of_activity(1, size_class_of(work))) found = share;
    });
    return found;
  };
  CHECK(share_of_first_stack(2e6) == 1);
  CHECK(share_of_first_stack(5e5) == exactly(0.8));
}

TEST_CASE("a thinned graph keeps each activity's work, and grows only with the logarithm" *
          tscope::testing::large_log()) {
  const auto size_after = [](std::size_t count) {
    step_graph graph;
    step_store store(graph, 1'000'000'000, 2);
    std::array<double, 3> added{};
    std::uint32_t last = none;
    for (std::size_t index = 0; index < count; ++index) {
      const auto place = static_cast<std::uint16_t>(index + 5 == count ? 2 : index % 2);
      const double work = index == count / 2 ? 5e6 : static_cast<double>(index % 7 + 1);
      added.at(place) += work;
      if (const std::uint32_t kept =
              store.add(activity{.place = place}, {work, work}, {.own = last});
          kept != none)
        last = kept;
    }
    store.finish(0);
    std::array<double, 3> kept{};
    for (const step& each : graph.steps)
      kept.at(graph.activities[each.activity].place) += each.takes.work;
    for (std::size_t place = 0; place < kept.size(); ++place)
      CHECK(kept.at(place) == exactly(added.at(place)));
    CHECK(std::ranges::count_if(graph.steps,
                                [](const step& each) { return each.takes.work == 5e6; }) == 1);
    return graph.steps.size();
  };
  CHECK(size_after(20'000) == 20'000);
  CHECK(size_after(2'000'000) - size_after(200'000) < 20'000);
}

TEST_SUITE_END();

} // namespace
} // namespace replay_test

// The builder, and each of its consumers alone.
#include "analysis/meters/future_meter.hpp"
#include "analysis/meters/scope_meter.hpp"
#include "analysis/meters/serial_meter.hpp"
#include "analysis/meters/site_meter.hpp"
#include "analysis/path/path_meter.hpp"
#include "analysis/waits/lock_meter.hpp"
#include "tests/support/modelled_log.hpp"
#include "tests/support/random_program.hpp"

#include <doctest/doctest.h>

namespace graph_test {
namespace {

using namespace tscope::eventlog;
using namespace tscope::testing;

/// The critical path as the stretches that a viewer would draw.
struct path_recorder {
  struct path {
    std::uint64_t length = 0;
    std::vector<time_window> stretches;
  };

  void on(graph::node_added /*added*/) { to_node.emplace_back(); }
  void on(graph::path_began began) { to_node[began.at] = {}; }
  void on(graph::path_ended ended) {
    if (to_node[ended.at].length > longest.length) longest = to_node[ended.at];
  }
  void on(const graph::strand& work) {
    to_node[work.of->head].length += work.cpu_time;
    to_node[work.of->head].stretches.push_back({work.from, work.to});
  }
  void on(const graph::edge& link) {
    if (link.is_first || to_node[link.from].length > to_node[link.to].length)
      to_node[link.to] = to_node[link.from];
  }

  std::vector<path> to_node;
  path longest;
};

/// 1000 ns alone, and then two conjuncts. The first waits for a lock, and the second for a future.
std::string small_log() {
  const auto first = [](strand& self) {
    self.scope("load", [](strand& in) {
      in.work(2000);
      in.block(500, stop_detail::lock, "lock.c:3");
    });
    self.set(1);
    self.work(300);
  };
  const auto second = [](strand& self) {
    self.work(100);
    self.get(1);
    self.work(4000);
  };
  return simulated_run([&](strand& self) {
           self.work(1000);
           self.par("fork.c:1", first, {{simulated_run::start::stolen, second}});
         })
      .bytes();
}

template <class Meter> site_figures measured_by(const std::string& title, Meter meter = {}) {
  modelled_log log(small_log());
  log.play_graph(meter);
  return log.figures_of(title);
}

TEST_SUITE_BEGIN("graph");

TEST_CASE("the strands on the longest path follow one another, and add up to the span") {
  for (unsigned seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    const simulated_run run = random_program::run_with(seed);
    path_recorder paths;
    modelled_log(run.bytes()).play_graph(paths);
    CHECK(static_cast<double>(paths.longest.length) == run.span());
    std::uint64_t reached = 0;
    for (const time_window& each : paths.longest.stretches) {
      REQUIRE(each.from >= reached);
      reached = each.to;
    }
  }
}

TEST_CASE("a task ends with its context's release, though its last stop was a yield") {
  modelled_log log(simulated_run([](strand& self) {
                     self.put<"conjunction_spark">(0, 1);
                     self.put<"context_create">(99);
                     self.put<"context_run">(99);
                     self.put<"spark_run">(1);
                     self.work(700);
                     self.put<"context_stop">(99, stop_status::yield, stop_detail::none);
                     self.put<"context_release">(99);
                   }).bytes());
  site_meter meter;
  log.play_graph(meter);
  CHECK(log.sites().front().figures.conjuncts.size.total == 700);
}

TEST_CASE("span alone") {
  modelled_log log(small_log());
  path_meter<path_weight::work> meter;
  log.play_graph(meter);
  CHECK(meter.finish(log.sites()).length == 7000);
  CHECK(log.figures_of("fork.c:1").critical == 6000);
  CHECK(log.figures_of("load").critical_in_scope == 2000);
  CHECK(log.figures_of("fork.c:1").own_work == 0);
}

TEST_CASE("sites alone") {
  const site_figures fork = measured_by<site_meter>("fork.c:1");
  CHECK(fork.own_work == 6400);
  CHECK(fork.conjuncts.size.least == 2300);
  CHECK(fork.conjuncts.size.most == 4100);
  CHECK(fork.conjuncts.stolen == 1);
}

TEST_CASE("scopes alone") {
  modelled_log log(small_log());
  scope_meter meter(log.site_names());
  log.play_graph(meter);
  const scope_figures load = log.figures_of("load").scopes;
  CHECK(load.running == 2000);
  CHECK(load.total == 2500);
}

TEST_CASE("locks alone") {
  const graph::recent_work recent(false);
  const moments waits = measured_by("lock.c:3", lock_meter(0, recent)).lock_waits;
  CHECK(waits.count == 1);
  CHECK(waits.total == 500);
}

TEST_CASE("futures alone") {
  const future_figures futures = measured_by<future_meter>("future.c:1").futures;
  CHECK(futures.suspended == 1);
  CHECK(futures.set_to_conjunct_end == 300);
}

TEST_CASE("serial time alone") {
  modelled_log log(small_log());
  serial_meter meter(log.engines(), log.clock());
  log.play_graph(meter);
  const serial_stretch stretch = meter.finish().at(0);
  CHECK(stretch.time == 1000);
  CHECK(stretch.is == serial_stretch::relation::before);
}

TEST_CASE("serial time goes on while another engine ends") {
  const simulated_run run([](strand& self) {
    self.work(1000);
    self.put<"engine_delete">(std::uint16_t{1});
    self.par("fork.c:1", [](strand&) {}, {{simulated_run::start::stolen, [](strand&) {}}});
  });
  modelled_log log(run.bytes());
  serial_meter meter(log.engines(), log.clock());
  log.play_graph(meter);
  CHECK(meter.finish().at(0).time == 1000);
}

TEST_CASE("chains keep their parts through copies and compaction, in bounded memory") {
  constexpr std::uint32_t count = 8;
  std::mt19937 random(1);
  const auto below = [&](std::uint32_t limit) {
    return static_cast<std::uint32_t>(random() % limit);
  };
  chains tested;
  std::vector<std::map<path_key, std::uint64_t>> plain(count);
  for (std::uint32_t each = 0; each < count; ++each) tested.add();
  for (unsigned step = 0; step < 100'000; ++step) {
    const std::uint32_t one = below(count);
    if (below(500) == 0) {
      const std::uint32_t other = below(count);
      tested.copy(other, one);
      plain[one] = plain[other];
    }
    const charged_time part{{below(10), path_part::work, below(5)}, 1 + below(1000)};
    tested.extend(one, part);
    plain[one][part.to] += part.time;
  }
  CHECK(tested.shared_parts() < 20'000);
  for (std::uint32_t each = 0; each < count; ++each) {
    std::map<path_key, std::uint64_t> sums;
    for (const auto& [to, time] : tested.parts(each)) sums[to] = time;
    CHECK(sums == plain[each]);
  }
}

TEST_CASE("a tally drains inner levels first, however often it has folded") {
  std::array<site, 2> sites;
  sites[1].index = 1;
  site_tally tally;
  for (std::size_t time = 0; time < 1000; ++time)
    tally.add(&sites.at(time % 2), time, time < 600 ? 1 : 2);
  const auto drained = [&](std::uint64_t level) {
    std::uint64_t moments = 0;
    tally.drain(1000, level, [&](site&, std::uint64_t count, std::uint64_t) { moments += count; });
    return moments;
  };
  CHECK(drained(2) == 400);
  CHECK(drained(1) == 600);
}

TEST_SUITE_END();

} // namespace
} // namespace graph_test

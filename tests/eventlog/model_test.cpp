#include "tests/support/modelled_log.hpp"
#include "tests/support/tool_checks.hpp"

namespace model_test {
namespace {

using namespace tscope::eventlog;
using namespace tscope::testing;

/// Each change of a context's state, as "time context state engine".
struct context_story {
  void on(instant at, const context_changed& changed) {
    static constexpr std::array names{"fresh", "running", "blocked", "runnable", "gone"};
    const run_context& context = *changed.context;
    lines.push_back(fmt::format("{} {} {} {}", at.time, context.number,
                                names.at(static_cast<std::size_t>(context.state)), context.engine));
  }

  void on(instant at, spark_taken /*taken*/) { lines.push_back(fmt::format("{} spark", at.time)); }

  strings lines;
};

strings story_of(const log_builder& log) {
  context_story story;
  modelled_log(log.bytes()).play_transitions(story);
  return story.lines;
}

struct runs_as_logged {
  void on(const event& /*at*/, const context_ran& ran) {
    unstopped.push_back(ran.before.unstopped.value_or(0));
  }

  std::vector<std::uint32_t> unstopped;
};

constexpr std::uint16_t run = id_of("context_run");
constexpr std::uint16_t stops = id_of("context_stop");
constexpr std::uint16_t finished = 5;

TEST_SUITE_BEGIN("model");

TEST_CASE("a missing stop is supplied, on either engine") {
  log_builder log;
  log.on(0).add(10, run, be(4, 1)).add(20, run, be(4, 2));
  log.on(1).add(30, run, be(4, 2)).add(40, stops, stop(2, finished));
  CHECK(story_of(log) == strings{"10 1 running 0", "20 1 blocked 0", "20 2 running 0",
                                 "30 2 blocked 0", "30 2 running 1", "40 2 blocked 1",
                                 "40 2 gone 1", "40 1 gone 0"});
}

TEST_CASE("the log's own model keeps the contradiction") {
  log_builder log;
  log.on(0).add(10, run, be(4, 1)).add(20, run, be(4, 2));
  const std::string bytes = log.bytes();
  memory_source source(bytes);
  scanner reader(source);
  time_order events(reader, {}, [](const event&) {});
  log_model model{dialect(reader.declared())};
  runs_as_logged runs;
  while (const event* each = events.next()) model.apply(*each, runs);
  CHECK(runs.unstopped == std::vector<std::uint32_t>{0, 1});
}

TEST_CASE("a thread of GHC's that yields is runnable") {
  log_builder log;
  log.on(0).add(10, run, be(4, 1)).add(20, stops, stop(1));
  CHECK(story_of(log) ==
        strings{"10 1 running 0", "20 1 blocked 0", "20 1 runnable 0", "20 1 gone 0"});
}

TEST_CASE("Mercury's search stops its context, and its spark waits for one") {
  log_builder log;
  log.on(0).add(10, id_of("mercury_spark_run"), be(4, 1)).add(20, run, be(4, 1));
  log.add(30, id_of("search_local_spark")).add(40, id_of("mercury_spark_run"), be(4, 2));
  log.add(50, stops, stop(1, finished));
  CHECK(story_of(log) == strings{"20 1 running 0", "20 spark", "30 1 blocked 0", "40 1 running 0",
                                 "40 spark", "50 1 blocked 0", "50 1 gone 0"});
}

TEST_CASE("so does one that an older Mercury gives the context -1") {
  log_builder log;
  log.on(0).add(10, id_of("old_spark_run"), be(4, 0xffffffff) + be(4, 1)).add(20, run, be(4, 1));
  CHECK(story_of(log) == strings{"20 1 running 0", "20 spark", "20 1 blocked 0", "20 1 gone 0"});
}

TEST_SUITE_END();

} // namespace
} // namespace model_test

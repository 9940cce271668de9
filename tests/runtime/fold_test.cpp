// Folding, both of one run's log afterwards, which must keep its figures, and as programs run.
#include "format/append.hpp"
#include "tests/support/log_builder.hpp"
#include "tests/support/openmp_builds.hpp"
#include "tests/support/simulated_machine.hpp"
#include "trace/fold/folder.hpp"

#include <random>
#include <ranges>
#include <set>

namespace fold_test {
namespace {

using namespace tscope::testing;
using tscope::trace::folder;

/// Finds where an engine that folds would have logged `other_engine`.
class participation {
public:
  bool precedes(const event& each) {
    const std::uint32_t context = get<"context_run", "context">(each);
    const std::uint64_t id = get<"gate_end", "gate">(each);
    switch (each.kind) {
    case id_of("context_create"):
    case id_of("context_wake"):
    case id_of("context_runnable"):
    case id_of("context_migrate"): of_contexts_[context].insert(each.engine); return false;
    case id_of("context_run"):
      return has_other(std::exchange(of_contexts_[context], {each.engine}), each);
    case id_of("conjunction_begin"):
    case id_of("conjunct_end"):
    case id_of("gate_arrive"): of_ids_[id].insert(each.engine); return false;
    case id_of("conjunction_end"):
    case id_of("gate_pass"):
    case id_of("gate_end"): of_ids_[id].insert(each.engine); return of_ids_[id].size() > 1;
    default: return false;
    }
  }

private:
  using engines = std::set<std::uint16_t>;

  static bool has_other(const engines& some, const event& at) {
    return some.size() > some.count(at.engine);
  }

  std::map<std::uint64_t, engines> of_contexts_;
  std::map<std::uint64_t, engines> of_ids_;
};

std::string bytes_of(const event& each) {
  const auto types = tscope::eventlog::own_declarations();
  const bool is_variable =
      std::ranges::find(types, each.id, &tscope::eventlog::declaration::id)->payload_size ==
      tscope::eventlog::variable_size;
  return be(2, each.id) + be(8, each.time) + (is_variable ? be(2, each.size) : "") +
         std::string(each.payload());
}

/// Gives a folder the calls in pieces of random sizes, and flushes it now and then.
std::string fold(std::uint16_t engine, const strings& calls, std::mt19937& random) {
  const auto tested = std::make_unique<folder>(engine, tscope::trace::mark{});
  std::vector<char> room(2 * folder::least_room);
  std::string kept;
  for (std::size_t next = 0; next < calls.size();) {
    std::string piece;
    for (const std::size_t end = std::min(next + 1 + random() % 300, calls.size()); next < end;)
      piece += calls[next++];
    for (std::string_view rest = piece; !rest.empty();)
      kept.append(room.data(), tested->take(rest, room.data(), room.data() + room.size()));
    if (next == calls.size() || random() % 20 == 0)
      kept.append(room.data(), tested->flush(room.data()));
  }
  return kept;
}

/// A log of these events, which a grain of 0 leaves as they are.
std::string folded_log(const std::vector<event>& whole, unsigned grain) {
  std::map<std::uint16_t, strings, std::greater<>> calls; // the process's come first
  std::map<std::uint16_t, std::uint64_t> last_time;
  participation others;
  for (const event& each : whole) {
    strings& own = calls[each.engine];
    if (own.empty() || std::exchange(last_time[each.engine], each.time) != each.time)
      own.emplace_back();
    if (grain != 0 && others.precedes(each))
      own.back() += be(2, id_of("other_engine")) + be(8, each.time);
    own.back() += bytes_of(each);
    if (grain != 0 && each.kind == id_of("thread_create"))
      own.back() += be(2, id_of("grain")) + be(8, each.time) + be(8, grain) + be(8, 0);
  }
  const auto types = tscope::eventlog::own_declarations();
  std::string log(tscope::eventlog::header_size(types), '\0');
  tscope::eventlog::encode_header(log.data(), types);
  std::mt19937 random(grain);
  for (const auto& [engine, own] : calls) {
    const std::string events = grain != 0 && engine != tscope::eventlog::no_engine
                                   ? fold(engine, own, random)
                                   : std::accumulate(own.begin(), own.end(), std::string());
    log += be(2, id_of("block")) + be(8, 0) + be(4, 24 + events.size()) + be(8, whole.back().time) +
           be(2, engine) + events;
  }
  return log + "\xff\xff";
}

constexpr std::array grains{300U, 5'000U, 100'000'000U};

/// All that folding is to leave as it is.
void write_exact_figures(const workbench& bench, const std::string& log) {
  bench.out("ts-stat --json " + log + " | jq > " + log + R"(.figures -c '
    .work_ns, .span_ns, (.caveats[] | select(startswith("Span"))), .budget,
    (.engines[] | .runs), (.sparks | del(.most_alive)), .contexts.created,
    (.sites | sort_by(.site)[] | [.site, .count, .own_work_ns, .work_ns, .span_ns],
      (.duration, .conjuncts.size | del(.deviation_ns)),
      [.conjuncts | .histogram, .as_spark_ns]),
    (.scopes | sort_by(.site)[] | [.site, .count, .total_ns, .running_ns]),
    (.locks | sort_by(.site)[] | [.site, (.wait | del(.deviation_ns))])')");
}

loaded_log log_of(const workbench& bench, const std::string& command) {
  bench.out("TSCOPE_OUTPUT=run " + command);
  return loaded_log(bench / "run");
}

/// The end of a spin is an edge by inference, which only a whole log has.
void leave_out_spins(std::vector<event>& calls) {
  std::set<std::uint16_t> spinning;
  std::vector<event> rest;
  for (const event& each : calls) {
    if (each.kind == id_of("context_stop") &&
        get<"context_stop", "detail">(each) ==
            static_cast<unsigned>(tscope::eventlog::stop_detail::spin)) {
      spinning.insert(each.engine);
      const auto site = std::ranges::find(rest | std::views::reverse, each.engine, &event::engine);
      rest.erase(std::prev(site.base()));
    } else if (each.kind != id_of("context_run") || spinning.erase(each.engine) == 0) {
      rest.push_back(each);
    }
  }
  calls = std::move(rest);
}

/// The run only supplies calls for the folder. By their own times, with no accounts or samples to
/// spread over them, the figures stay to the nanosecond. Gives the share that is left at the
/// coarsest grain.
double check_keeps_figures(const std::string& command) {
  CAPTURE(command);
  const workbench bench;
  const loaded_log run = log_of(bench, command);
  std::vector<event> calls = run.events();
  std::erase_if(calls, [](const event& each) {
    return each.kind == id_of("thread_account") || each.kind == id_of("sample_use");
  });
  leave_out_spins(calls);
  write_file(bench / "whole", folded_log(calls, 0));
  write_exact_figures(bench, "whole");
  std::size_t left = 0;
  for (const unsigned grain : grains) {
    CAPTURE(grain);
    write_file(bench / "folded", folded_log(calls, grain));
    const loaded_log folded(bench / "folded");
    check_sound(folded);
    write_exact_figures(bench, "folded");
    CHECK(bench.sh("diff whole.figures folded.figures").out == "");
    left = folded.events().size();
  }
  return static_cast<double>(left) / static_cast<double>(calls.size());
}

void check_keeps_cpu_time(const workbench& bench, const loaded_log& whole) {
  const double work = std::stod(bench.figures(".work_ns", whole.path()));
  for (const unsigned grain : grains) {
    CAPTURE(grain);
    write_file(bench / "folded", folded_log(whole.events(), grain));
    CHECK(std::abs(std::stod(bench.figures(".work_ns", "folded")) - work) <= 0.02 * work + 1e6);
  }
}

struct run_to_fold {
  std::string command;
  /// Less than this share of its events is to be left, if it is given.
  std::optional<double> most_left{};
};

std::vector<run_to_fold> scheduler_runs(unsigned engines) {
  const std::string program = fmt::format("TSCOPE_ENGINES={} scenarios ", engines);
  std::vector<run_to_fold> runs{{program + "fib 18", 0.2}, {program + "full_deque"}};
  for (const std::string seed : {"1", "2", "3"}) {
    runs.push_back({program + "nested_work " + seed, 0.5});
    runs.push_back({program + "stress " + seed + " 100 steady"});
  }
  return runs;
}

std::vector<run_to_fold> openmp_runs() {
  std::vector<run_to_fold> runs;
  for (const openmp_build& build : builds_of("openmp")) {
    const std::string recorded = " ts-record -o run " + build.path;
    runs.push_back({"OMP_NUM_THREADS=1" + recorded + " tasks", 0.5});
    runs.push_back({"OMP_NUM_THREADS=3" + recorded + " tasks"});
    for (const std::string threads : {"OMP_NUM_THREADS=1", "OMP_NUM_THREADS=2"})
      for (const std::string mode : {" dependences", " constructs", " locks"})
        runs.push_back({threads + recorded + mode});
  }
  return runs;
}

void check_keeps_figures_and_shrinks(const run_to_fold& run) {
  const double left = check_keeps_figures(run.command);
  if (run.most_left) CHECK_MESSAGE(left < *run.most_left, run.command);
}

TEST_SUITE_BEGIN("fold");

TEST_CASE("folding a scheduler's log keeps its counts, work, span and time by site") {
  for (const run_to_fold& run : scheduler_runs(1)) check_keeps_figures_and_shrinks(run);
  for (const run_to_fold& run : scheduler_runs(3)) check_keeps_figures(run.command);
}

TEST_CASE("a short wait folds, unless it is for a future") {
  using namespace tscope::eventlog;
  for (const stop_detail why : {stop_detail::lock, stop_detail::future}) {
    strings calls(4);
    append<"grain">(calls[0], 10, 1000U, 0U);
    append<"context_run">(calls[1], 20, 1U);
    append<"context_stop">(calls[2], 30, 1U, stop_status::blocked, why);
    append<"context_run">(calls[3], 40, 1U);
    std::mt19937 random(1);
    CHECK(contains(fold(0, calls, random), calls[2] + calls[3]) == (why == stop_detail::future));
  }
}

TEST_CASE("folding an OpenMP program's log keeps them too" * with_hooks()) {
  for (const run_to_fold& run : openmp_runs()) check_keeps_figures_and_shrinks(run);
}

TEST_CASE("folding keeps the CPU time of threads that share their CPUs") {
  const thread_step locks{thread_step::kind::waits, 1, tscope::eventlog::stop_status::blocked,
                          tscope::eventlog::stop_detail::lock, "lock.c:3"};
  const std::vector<thread_script> threads(
      6, {"worker", {{thread_step::kind::computes, 2}, locks}, 100});
  const workbench bench(simulated_machine{.has_switches = false}.log_of(threads));
  const loaded_log whole(bench / "log");
  check_keeps_cpu_time(bench, whole);
  CHECK(loaded_log(bench / "folded").count(id_of("context_stop")) <
        whole.count(id_of("context_stop")) / 2);
}

TEST_CASE("folding keeps the CPU time of real runs" * real_timing()) {
  for (const auto& runs : {scheduler_runs(1), scheduler_runs(3), openmp_runs()}) {
    for (const run_to_fold& run : runs) {
      CAPTURE(run.command);
      const workbench bench;
      check_keeps_cpu_time(bench, log_of(bench, run.command));
    }
  }
}

TEST_CASE("folding leaves little of a log even where engines steal" * real_timing()) {
  for (const run_to_fold& run : scheduler_runs(3)) check_keeps_figures_and_shrinks(run);
}

TEST_CASE("a folded run is small and valid, fills ThreadScope's tabs, and every tool reads it") {
  const workbench bench;
  bench.out("TSCOPE_GRAIN=1ms TSCOPE_ENGINES=2 TSCOPE_OUTPUT=log scenarios fib 28");
  const loaded_log log = bench.valid("log");
  check_opens_in_threadscope(log.path());
  CHECK(log.count(id_of("conjunction_begin")) < 514'228 / 10);
  CHECK(log.count(id_of("other_engine")) == 0);
  CHECK(log.final_counters().created == 514'228);
  bench.check_span_is_exact("log");
  CHECK(bench.figures(".sparks.created, .sites[0].count") == "514228 514228");
  CHECK(contains(bench.figures(".caveats[]"), "under 1 ms was folded"));

  bench.out("ts-dump --format chrome log | jq length; ts-report -o page log;"
            "ts-merge -o twice log log; ts-cut --from 3ms -o part log; ts-stat part;"
            "mv twice log");
  check_valid(loaded_log(bench / "part"));
  CHECK(bench.figures(".sites[0].count") == "1028456");
}

TEST_CASE("what another engine took part in is written, so folded runs of every kind are valid") {
  const workbench bench;
  for (const std::string command :
       {"scenarios stress 5 300 steady", "scenarios ping_pong pinned 500", "scenarios every_event",
        "scenarios pause_and_resume", "scenarios random_calls 7", "scenarios thread_churn 100",
        "green-threads 3 12"}) {
    CAPTURE(command);
    bench.out("TSCOPE_GRAIN=50ms TSCOPE_ENGINES=3 TSCOPE_OUTPUT=log " + command);
    check_valid(loaded_log(bench / "log"));
  }
}

TEST_CASE("so are folded runs under ts-record" * with_hooks()) {
  const workbench bench;
  bench.out("TSCOPE_GRAIN=50ms ts-record -o log plain-threads waits");
  check_valid(loaded_log(bench / "log"));
  for (const openmp_build& build : builds_of("openmp")) {
    const openmp_run tasks("TSCOPE_GRAIN=50ms OMP_NUM_THREADS=3", build.path + " tasks");
    CHECK(tasks.figure(R"([.sites[] | select(.kind == "task") | .conjuncts.size.count] | add)") ==
          "464");
  }
}

TEST_CASE("an engine's times never go back in the file, even around dropped events") {
  const workbench bench;
  bench.out("TSCOPE_GRAIN=1ms TSCOPE_ON_FULL=drop TSCOPE_BUFFER=4K TSCOPE_ENGINES=2 "
            "TSCOPE_OUTPUT=log scenarios fib 25");
  CHECK(bench.valid("log").events_lost() > 0);
  CHECK(bench.out("ts-dump --follow log | "
                  R"(awk '$2 != "-" && $1 < last[$2] { print } { last[$2] = $1 }')") == "");
}

TEST_CASE("a flush writes what folding holds back, and a killed program's log is valid") {
  const workbench bench;
  bench.out("TSCOPE_GRAIN=100ms TSCOPE_OUTPUT=log scenarios flush_inside_scope");
  CHECK(bench.valid("log").count(id_of("scope_begin")) == 1);
  CHECK(bench.figures(R"(.scopes[] | select(.site == "inner") | .count)") == "100");
}

TEST_CASE("ts-stat suggests folding only for a large log that is mostly small detail") {
  const workbench bench;
  const auto suggests = [&](const std::string& command) {
    bench.out("TSCOPE_OUTPUT=log " + command);
    return contains(bench.out("ts-stat log"), "TSCOPE_GRAIN");
  };
  CHECK(suggests("scenarios fib 26"));
  CHECK_FALSE(suggests("scenarios fib 15"));
  CHECK_FALSE(suggests("scenarios numbers 1100000"));
}

TEST_SUITE_END();

} // namespace
} // namespace fold_test

// Outputs that stall, fill up or go away, and logs with parts left out.
#include "tests/support/tool_checks.hpp"

#include <csignal>
#include <thread>

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace tscope::testing;

namespace {

/// A FIFO with a reader that reads nothing until told.
class stalled_reader {
public:
  explicit stalled_reader(const scratch& folder) : folder_(&folder) {
    mkfifo((folder / "pipe").c_str(), 0600);
    descriptor_ = open((folder / "pipe").c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    // Too small for the first pass of a flood, however late that comes.
    fcntl(descriptor_, F_SETPIPE_SZ, 16 << 10);
  }
  stalled_reader(const stalled_reader&) = delete;
  stalled_reader& operator=(const stalled_reader&) = delete;
  ~stalled_reader() { close(descriptor_); }

  void await_full() const {
    pollfd writer{open((*folder_ / "pipe").c_str(), O_WRONLY | O_CLOEXEC), POLLOUT, 0};
    wait_until("the pipe is full", [&] { return poll(&writer, 1, 0) == 0; });
    close(writer.fd);
  }

  /// Reads to the end, and lets the program go on once the log has the text `cue`.
  [[nodiscard]] loaded_log drain(const std::string& cue = "") const {
    if (cue.empty()) write_file(*folder_ / "go", "");
    fcntl(descriptor_, F_SETFL, 0);
    std::string bytes;
    std::array<char, 65536> piece{};
    for (ssize_t got = 0; (got = read(descriptor_, piece.data(), piece.size())) > 0;) {
      bytes.append(piece.data(), static_cast<std::size_t>(got));
      if (!cue.empty() && contains(bytes, cue)) write_file(*folder_ / "go", "");
    }
    write_file(*folder_ / "copy", bytes);
    return loaded_log(*folder_ / "copy");
  }

private:
  const scratch* folder_;
  int descriptor_;
};

strings to_small_pipe(const std::string& policy = "wait") {
  return {"TSCOPE_OUTPUT=pipe", "TSCOPE_BUFFER=64K", "TSCOPE_ON_FULL=" + policy};
}

bool is_prefix(const strings& part, const strings& whole) {
  return part.size() <= whole.size() && std::equal(part.begin(), part.end(), whole.begin());
}

} // namespace

TEST_SUITE_BEGIN("output");

TEST_CASE("with drop, engines never wait and the loss is counted exactly") {
  const scratch folder;
  const stalled_reader reader(folder);
  child program(folder, scenario("flood_then_wait", {"15000"}), to_small_pipe("drop"));
  program.await_output("flooded");
  const loaded_log log = reader.drain();
  check_one_warning(program.wait(), {fmt::format("{} events were dropped", log.events_lost())});
  check_valid(log);
  CHECK(log.messages().back() == "last");
  // The scope's end and its thread's stop went with the messages.
  CHECK(log.messages().size() + log.events_lost() == 15'001 + 2);
  CHECK(log.texts(id_of("setting")).at(0) == "drop");
  check_opens_in_threadscope(log.path());
}

TEST_CASE("a slow reader shows as the tracer's time, not as work") {
  const scratch folder;
  const stalled_reader reader(folder);
  child program(folder, scenario("flood_then_wait", {"15000"}), to_small_pipe());
  reader.await_full();
  // Once the engine sleeps, it can only be waiting for the flusher.
  for (int asleep = 0; asleep < 30; std::this_thread::sleep_for(std::chrono::milliseconds(10)))
    asleep =
        contains(read_file(fmt::format("/proc/{}/stat", program.pid())), ") S ") ? asleep + 1 : 0;
  const loaded_log log = reader.drain();
  CHECK(program.wait().err == "");
  check_valid(log);
  CHECK(log.messages().size() == 15'001);

  const auto waits = log.all(id_of("tracer_wait"));
  const event longest = std::ranges::max(waits, {}, get<"tracer_wait", "duration_ns">);
  const std::uint64_t duration = get<"tracer_wait", "duration_ns">(longest);
  CHECK(duration > 100'000'000);
  const auto stops = log.all(id_of("context_stop"));
  CHECK(std::ranges::count(stops, longest.time - duration, &event::time) == 1);
}

TEST_CASE("a reader that stalls for good is waited for once, however the program ends") {
  // These run side by side, since each takes five seconds.
  const std::array<scratch, 5> folders;
  const std::array readers{stalled_reader(folders[0]), stalled_reader(folders[1]),
                           stalled_reader(folders[2]), stalled_reader(folders[3])};
  mkfifo((folders[4] / "pipe").c_str(), 0600);
  child floods(folders[0], scenario("numbers", {"200000"}), to_small_pipe());
  child drops(folders[1], scenario("numbers", {"200000"}), to_small_pipe("drop"));
  child leaves(folders[2], scenario("main_thread_exits", {"20000"}), {"TSCOPE_OUTPUT=pipe"});
  child crashes(folders[3], scenario("busy_until_killed", {"flood"}), to_small_pipe("drop"));
  child unread(folders[4], scenario("numbers", {"10"}), {"TSCOPE_OUTPUT=pipe"});
  crashes.await_output("ready");
  readers[3].await_full();
  crashes.send(SIGTERM);
  for (child* program : {&floods, &drops, &leaves, &crashes, &unread}) {
    const outcome result = program->wait(std::chrono::seconds(60));
    CHECK((program == &crashes ? result.signal == SIGTERM : result.status == 0));
    check_one_warning(result, {"stalled for 5 s"});
  }
}

TEST_CASE("a reader that comes back after a stall gets a valid log") {
  const scratch folder;
  const stalled_reader reader(folder);
  child program(folder, scenario("flood_then_tick", {"15000"}), to_small_pipe());
  program.await_output("flooded");
  // An exit would not wait while the stall still seems to last.
  const loaded_log log = reader.drain("still here");
  check_one_warning(program.wait(), {"stalled for 5 s"});
  check_valid(log);
  CHECK(log.events_lost() > 0);
}

TEST_CASE("when the disk is full or the reader leaves, the program carries on with one warning") {
  const std::string program = built("tests/scenarios") + " fib 22";
  for (const auto& [script, cause] :
       {std::pair<std::string, std::string>{"ulimit -f 200; " + program, "File too large"},
        {"TSCOPE_OUTPUT=/dev/full " + program, "No space left on device"},
        {"mkfifo pipe; head -c 204800 pipe > scenarios.eventlog & TSCOPE_OUTPUT=pipe " + program +
             " && wait",
         "Broken pipe"}}) {
    CAPTURE(script);
    const scratch folder;
    const outcome result = folder.shell(script);
    CHECK(result.status == 0);
    CHECK(result.out == "17711\n");
    check_one_warning(result, {cause, "tracing has stopped"});
    for (const std::string& path : folder.logs()) {
      const loaded_log log(path);
      CHECK(log.events().size() > 10'000);
      if (!skips_without("ghc-events")) CHECK(ghc_events_lines(path).size() == log.events().size());
    }
  }
}

TEST_CASE("what fitted before the limit is the start of the log") {
  for (const std::string blocks : {"0", "1", "4", "100"}) {
    const scratch folder;
    const outcome result = folder.shell(fmt::format(
        "(ulimit -f {}; exec {} numbers 100000) 2>&1 | cat >&2", blocks, built("tests/scenarios")));
    CHECK(result.status == 0);
    check_one_warning(result, {"File too large"});
    if (blocks == "100")
      CHECK(is_prefix(loaded_log(folder.logs().at(0)).messages(), numbers_below(100'000)));
  }
}

TEST_CASE("a warning to a closed pipe does not kill the program") {
  CHECK(scratch()
            .shell(fmt::format("exec 3> >(true); wait $!; TSCOPE_CLOCK=bad {} fib 10 2>&3",
                               built("tests/scenarios")))
            .out == "55\n");
}

TEST_CASE("a pause leaves a valid log without the events in between") {
  for (const std::string engines : {"1", "2", "8"}) {
    const traced_run run(scenario("pause_and_resume"), {"TSCOPE_ENGINES=" + engines});
    check_valid(run.log);
    CHECK(run.log.messages() == strings{"before 0", "before 1", "after 0", "after 1"});
    CHECK(run.log.count(id_of("conjunction_end")) == 88);
    CHECK(run.log.events_lost() == 0);
    if (engines == "2") check_opens_in_threadscope(run.log.path());
  }
}

TEST_CASE("an event that meets the end of a pause is not counted as lost") {
  CHECK(traced_run(scenario("pauses_beside_a_busy_thread")).log.events_lost() == 0);
}

TEST_CASE("past TSCOPE_MAX_SIZE, work is folded ever more coarsely, and its figures stay known") {
  const traced_run run(scenario("fib", {"25"}),
                       {"TSCOPE_MAX_SIZE=3M", "TSCOPE_BUFFER=48K", "TSCOPE_ENGINES=2"});
  check_valid(run.log);
  check_one_warning(run.result, {"TSCOPE_MAX_SIZE"});
  CHECK(get<"grain", "duration_ns">(run.log.all(id_of("grain")).at(0)) == 100'000);
  CHECK(std::filesystem::file_size(run.log.path()) < 5U << 20U);
  CHECK(run.log.final_counters().created == 121'392);
  const std::string figures =
      run.folder.run({built("tools/ts-stat"), "--details", run.log.path()}).out;
  CHECK(contains(figures, "121,392 created"));
  CHECK(contains(figures, "parallelism"));
}

TEST_CASE("where folding does not help, the grain grows, and then only sums are left") {
  const traced_run run(scenario("numbers", {"40000"}),
                       {"TSCOPE_MAX_SIZE=100K", "TSCOPE_BUFFER=8K"});
  check_valid(run.log);
  std::uint64_t grain = 0;
  for (const event& each : run.log.all(id_of("grain"))) {
    CHECK(get<"grain", "duration_ns">(each) > grain);
    grain = get<"grain", "duration_ns">(each);
  }
  CHECK(grain > 10'000'000);
  CHECK(run.log.count(id_of("detail_off")) == 1);
  CHECK(run.log.count(id_of("summed_work")) != 0);
  CHECK(std::filesystem::file_size(run.log.path()) <= 200U << 10U);
}

TEST_CASE("each choice of classes leaves a valid log with those alone") {
  const std::map<std::string, std::uint16_t> sample_of{{"sched", id_of("context_run")},
                                                       {"sparks", id_of("spark_steal")},
                                                       {"gc", id_of("gc_begin")},
                                                       {"user", id_of("message")}};
  for (const std::string classes :
       {"none", "sched", "sparks", "gc", "user", "sched,gc", "sparks, user"}) {
    CAPTURE(classes);
    const traced_run run(scenario("every_event"), {"TSCOPE_EVENTS=" + classes});
    check_valid(run.log);
    for (const auto& [name, kind] : sample_of)
      CHECK((run.log.count(kind) != 0) == contains(classes, name));
    check_valid(traced_run(scenario("scope_across_suspension"), {"TSCOPE_EVENTS=" + classes}).log);
    if (classes == "none") check_opens_in_threadscope(run.log.path());
  }
}

TEST_CASE("with only sched on, the spark counters are still right") {
  const traced_run run(scenario("fib", {"26"}), {"TSCOPE_EVENTS=sched", "TSCOPE_ENGINES=3"});
  check_valid(run.log);
  CHECK(run.log.count(id_of("spark_create")) == 0);
  const auto counters = run.log.final_counters();
  CHECK(counters.created == 196'417);
  CHECK(counters.converted == run.log.count(id_of("context_create")) - 1);
  CHECK(counters.converted + counters.fizzled == 196'417);
}

TEST_CASE("a log that grows while it is read is called live, and never damaged") {
  const workbench bench;
  const outcome result = bench.sh(
      "ts-record --tree -o growing sh -c 'until [ -e enough ]; do sleep 0.001; done' 2>/dev/null "
      "&\n"
      "trap 'touch enough; wait' EXIT\n"
      "until ts-dump growing 2>/dev/null | grep context_run >/dev/null; do sleep 0.01; done\n"
      "for round in {1..10}; do for tool in ts-stat ts-dump ts-check 'ts-cut -o out'; do\n"
      "  $tool growing 2>&1 >/dev/null | cut -d' ' -f2-\n"
      "done; done | uniq -c");
  CHECK(result.status == 0);
  CHECK(result.out == "     40 growing: the log is live, so this is only the run so far\n");
}

TEST_SUITE_END();

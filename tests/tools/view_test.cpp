// ts-view's server and its index. tests/browser/answers.py asks the questions.
#include "tests/support/simulated_run.hpp"
#include "tests/support/tool_checks.hpp"

#include <random>

using namespace tscope::testing;

namespace {

void check_answers(const workbench& bench, const std::string& check) {
  bench.out(in_python("answers.py " + check));
}

std::uint64_t bytes_read_by(const workbench& bench, const std::string& command) {
  return std::stoull(bench.out(command + " >/dev/null; awk '/^rchar/ { print $2 }' /proc/$$/io"));
}

/// Each has several snapshots.
void check_with_and_without_index(const workbench& bench) {
  check_answers(bench, "bars");
  const std::uint64_t end = std::stoull(bench.figures(".to_ns"));
  std::minstd_rand random(1); // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 4; ++round) {
    const std::uint64_t from = end / 100 * (30 + random() % 70);
    const std::string window = fmt::format(" --from {}ns --to {}ns ", from, from + end / 50);
    for (const std::string command :
         {"ts-dump", "ts-dump --format json --context 1,2", "ts-cut -o -"}) {
      CAPTURE(command + window);
      CHECK(bench.out(command + window + "log | cksum") ==
            bench.out("XDG_CACHE_HOME=/nowhere " + command + window + "log | cksum"));
    }
  }
}

} // namespace

TEST_SUITE_BEGIN("ts-view");

TEST_CASE("the server answers only on loopback, under its token, and for this log") {
  const workbench bench;
  bench.out("made-up-log 2 1 >log");
  check_answers(bench, "guards");
  for (const auto& [arguments, status, cause] : {std::tuple{"missing", 1, "missing: No such file"},
                                                 {"/bin/sh", 1, "not an eventlog"},
                                                 {"--port 70000 log", 2, "expected a port"}}) {
    const outcome result = bench.sh(std::string("ts-view --no-open ") + arguments);
    CHECK(result.status == status);
    CHECK(result.out.empty());
    CHECK_MESSAGE(contains(result.err, cause), result.err);
  }
}

TEST_CASE("it serves only source that the log names, from under the folders that it was given") {
  check_answers(workbench(simulated_run([](strand& self) {
                            std::uint32_t id = 0;
                            for (const std::string file :
                                 {"a.c", "../../a.c", "../secret", "link", "fifo", "/etc/passwd",
                                  "/elsewhere/a.c", "/elsewhere/d.c"})
                              self.put<"cost_centre">(++id, file, file, file + ":1", 0);
                            self.work(1000);
                          }).bytes()),
                "sources");
}

TEST_CASE("it opens the browser, or says that it cannot") {
  const workbench bench;
  bench.out("made-up-log 2 1 | gzip >log; mkdir bin; mkfifo opened\n"
            "printf '#!/bin/sh\\n(stat -c %%a \"$1\"; cat \"$1\"; echo \"$1\") >opened; exit 3' "
            ">bin/xdg-open; chmod +x bin/*\n"
            "PATH=$PWD/bin:$PATH ts-view - <log >address 2>said & cat opened >given\n"
            "until grep -q 'open that address' said; do sleep 0.01; done; kill $!; wait $!");
  // The token is in no argument, but in a private file that goes with the server.
  bench.out("grep -qx 600 given && grep -qF \"url=$(cat address)\" given && "
            "tail -1 given | grep -qvF \"$(cat address)\" && ! test -e \"$(tail -1 given)\"");
  CHECK(!std::filesystem::exists(bench / "cache"));
}

TEST_CASE("reading from a snapshot gives what reading the whole log gives") {
  for (const std::string& maker :
       {std::string("made-up-log 6 2 >log"),
        std::string("TSCOPE_ENGINES=2 TSCOPE_OUTPUT=log scenarios fib 21"),
        std::string("TSCOPE_OUTPUT=log green-threads"),
        std::string("ts-record --tree -o log process-tree many 2000")}) {
    CAPTURE(maker);
    const workbench bench;
    bench.out(maker);
    check_with_and_without_index(bench);
  }
}

TEST_CASE("the same for other runtimes") {
  if (skips_without_real_logs()) return;
  for (const std::string name : {"threadscope/sudoku3b", "ghc-events/mandelbrot-mmc-2011-06-14"})
    check_with_and_without_index(workbench(read_file(real_logs() / (name + ".eventlog"))));
}

TEST_CASE("a large log has a small index, true summaries, and a quick end") {
  const workbench bench;
  bench.out("made-up-log 40 60 >log");
  check_answers(bench, "summaries");
  CHECK(std::stoi(bench.out("cat cache/tscope/* | wc -c")) < 6'000'000);
  for (const std::string command : {"ts-dump", "ts-cut -o -"})
    CHECK(bytes_read_by(bench, command + " --from -2ms log") < 10'000'000);

  // The index is then stale, though the size is the same.
  const std::string before = bench.out("ts-dump --from -2ms log | cksum");
  bench.out("touch -r log time; printf h | dd of=log conv=notrunc; touch -r time log");
  CHECK(bytes_read_by(bench, "ts-dump --from -2ms log") > 60'000'000);
  CHECK(bench.out("ts-dump --from -2ms log | cksum") == before);
}

TEST_CASE("a damaged index is built again") {
  const workbench bench;
  bench.out("made-up-log 4 10 >log");
  check_answers(bench, "damage");
}

TEST_CASE("the cache stays within its size, and one that cannot be written is done without") {
  const workbench bench;
  bench.out("made-up-log 2 1 >log; mkdir -p cache/tscope; cd cache/tscope\n"
            "truncate -s 3G old.index newer.index other; touch -d yesterday old.index other");
  check_answers(bench, "index");
  CHECK(bench.out("ls cache/tscope | grep -v '^[0-9a-f]*.index'") == "newer.index\nother\n");
  const outcome result = bench.sh("XDG_CACHE_HOME=$PWD/log " + in_python("answers.py index"));
  CHECK(result.status == 0);
  CHECK_MESSAGE(contains(result.err, "the index will not be kept"), result.err);
}

TEST_SUITE_END();

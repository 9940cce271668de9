// Names in the user's terms, for each runtime. In each program, pricing an order takes four times
// as long as parsing it.
#include "tests/support/recording.hpp"
#include "tests/support/scripted_threads.hpp"
#include "text/escape.hpp"

using namespace tscope::testing;

namespace {

std::string orders_in(const std::string& file) {
  return source("tests/programs/languages/" + file);
}

/// Empty if no Python of 3.13 or later is at hand.
std::string new_python() {
  std::string own = built("../python/bin/python3");
  if (std::filesystem::exists(own)) return own;
  const bool is_new =
      scratch().run({"python3", "-c", "import sys; sys.exit(sys.version_info < (3, 13))"}).status ==
      0;
  return skips(!is_new, "it needs Python 3.13") ? "" : "python3";
}

void record_orders(const workbench& bench, const std::string& command) {
  bench.out("TSCOPE_SAMPLE_HZ=500 ts-record --sample -o log -- " + command);
  bench.valid("log");
}

void check_shares(const workbench& bench, const std::string& pricing, const std::string& parsing) {
  const auto samples_in = [&](const std::string& function) {
    return std::stod(bench.out("ts-prof --folded log | grep -F " +
                               tscope::eventlog::shell_word(function) +
                               " | awk '{ sum += $NF } END { print sum }'"));
  };
  CHECK(samples_in(pricing) / samples_in(parsing) == doctest::Approx(4).epsilon(0.45));
}

std::string longest_lock_wait(const workbench& bench) {
  return bench.figures(R"([.waits[] | select(.reason == "lock")] | max_by(.wait.total_ns).site)");
}

bool says_how_to_get_names(const workbench& bench, const std::string& advice) {
  return contains(bench.figures(R"(.caveats[] | select(contains("To get them")))"), advice);
}

double share_of_collector(const workbench& bench) {
  return std::stod(
      bench.out("ts-prof --folded log | awk '{ all += $NF } /<collector>/ { its += $NF }"
                " END { print its / all }'"));
}

void build_haskell_orders(const workbench& bench) {
  bench.out("ghc -O -threaded -rtsopts -outputdir . -o orders " + orders_in("Orders.hs"));
}

constexpr const char* littering_haskell = "./orders garbage +RTS -N2 -qg";
constexpr const char* littering_java = "java -XX:+UseParallelGC -Xmn16m Orders 3000000 garbage";
constexpr const char* java_with_names =
    "java -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit "
    "-XX:CompileCommand=quiet '-XX:CompileCommand=dontinline,Orders::*' ";

/// The process's map would stay behind.
void remove_perf_map(const workbench& bench) {
  bench.out("rm /tmp/perf-$(ts-dump --format json log | jq -s 'map(select(.event == "
            "\"pid\"))[0].pid').map");
}

} // namespace

TEST_SUITE_BEGIN("ts-record-languages");

TEST_CASE("Python's stacks have its functions and lines, with no flag") {
  const std::string python = new_python();
  if (python.empty()) return;
  const workbench bench;
  record_orders(bench, python + " " + orders_in("orders.py") + " 1200");
  check_shares(bench, "serve;price_order", "serve;parse_order");
  CHECK(contains(bench.out("ts-prof --show-line log | grep price_order"),
                 line_with("languages/orders.py", "# the hot line").substr(10)));
  CHECK(longest_lock_wait(bench) == "the GIL");
  CHECK(!says_how_to_get_names(bench, "Python"));

  record_orders(bench, python + " " + orders_in("orders.py") + " 100 lock");
  CHECK(longest_lock_wait(bench) == line_with("languages/orders.py", "# the lock").substr(10));
  CHECK(contains(bench.out("ts-dump log | grep -m1 'site .*book'"), "book_später"));
  CHECK(bench.figures(R"(any(.findings[]; .text | contains("ceval_gil")))") == "false");
}

TEST_CASE("a coroutine is innermost in its stack, and has its event loop's waits") {
  const std::string python = new_python();
  if (python.empty()) return;
  const workbench bench;
  write_file(bench / "serve.py", R"(import asyncio
async def serve():
    for _ in range(20):
        for step in range(500000): pass
        await asyncio.sleep(0.02)
asyncio.run(serve())
)");
  record_orders(bench, python + " serve.py");
  CHECK(contains(bench.out("ts-prof --folded log | awk '{ print $NF, $0 }' | sort -n | tail -1"),
                 ";serve "));
  CHECK(bench.figures(".waits | max_by(.wait.total_ns).site") == "serve.py:6");
}

TEST_CASE("Python's code that has the address of freed code has its own sites") {
  const std::string python = new_python();
  if (python.empty()) return;
  const workbench bench;
  write_file(bench / "execs.py", R"(import time
for name in range(8):
    exec(compile('time.sleep(0.01)', f'part{name}.py', 'exec'))
)");
  record_orders(bench, python + " execs.py");
  CHECK(bench.figures(R"([.waits[] | select(.reason == "sleep").site] | unique | length)") == "8");
}

TEST_CASE("the GIL is the first finding, with the function that holds it" * real_timing()) {
  const std::string python = new_python();
  if (python.empty()) return;
  const workbench bench;
  record_orders(bench, python + " " + orders_in("orders.py") + " 1200");
  const std::string first = bench.figures(".findings[0].text");
  CHECK(contains(first, "for the GIL"));
  CHECK(contains(first, "Its holders run price_order"));
}

TEST_CASE("an older Python has names with -X perf, and otherwise says so") {
  const std::string python = new_python();
  if (python.empty() || skips_off_x86_64()) return;
  const workbench bench;
  // With its offsets spoilt, it is as good as an older one.
  write_file(bench / "older.py",
             "import ctypes, runpy, sys\n"
             "ctypes.c_char.in_dll(ctypes.pythonapi, '_PyRuntime').value = b'?'\n"
             "runpy.run_path(sys.argv.pop(1))\n");
  const std::string job = " older.py " + orders_in("orders.py") + " 1200";
  bench.out("ts-record --sample --delay 200ms -o log -- " + python + job);
  CHECK(says_how_to_get_names(bench, "-X perf"));
  bench.out("TSCOPE_SAMPLE_HZ=500 ts-record --sample --delay 200ms -o log -- " + python +
            " -X perf" + job);
  remove_perf_map(bench);
  check_shares(bench, "serve;price_order", "serve;parse_order");
  CHECK(!says_how_to_get_names(bench, "-X perf"));
}

TEST_CASE(
    "Java's monitor is a lock with its method, and the virtual machine's threads are grouped") {
  if (skips_without("javac")) return;
  const workbench bench;
  bench.out("javac -d . " + orders_in("Orders.java"));
  record_orders(bench, std::string(java_with_names) + "Orders 12000");
  remove_perf_map(bench);
  check_shares(bench, "Orders.book;Orders.priceOrder", "Orders.parseOrder");
  CHECK(longest_lock_wait(bench) == "Orders.book");
  CHECK(bench.figures(R"(any(.findings[]; .kind == "stage"))") == "false");
  CHECK(bench.out("ts-stat --threads log | grep -c '^compiler \\|^idle '") == "2\n");

  record_orders(bench, "java Orders 4000");
  CHECK(says_how_to_get_names(bench, "-XX:+DumpPerfMapAtExit"));
  record_orders(bench, littering_java);
  CHECK(share_of_collector(bench) > 0.4);
  CHECK(contains(bench.out("ts-stat --threads log"), "\ncollector "));
}

TEST_CASE("Node's functions have their callers, and a wait in shared memory its line") {
  if (skips_without("node")) return;
  const workbench bench;
  record_orders(bench, "node --perf-basic-prof --no-opt --always-sparkplug " +
                           orders_in("orders.js") + " 150");
  remove_perf_map(bench);
  check_shares(bench, "book;priceOrder", "parseOrder");
  CHECK(longest_lock_wait(bench).starts_with("orders.js:"));
  record_orders(bench, "node " + orders_in("orders.js") + " 400");
  CHECK(says_how_to_get_names(bench, "--perf-basic-prof"));
}

TEST_CASE("a stripped Go program has its names, lines and callers") {
  if (skips_without("go") || skips_without_switches() || skips_off_x86_64()) return;
  const workbench bench;
  bench.out("GOCACHE=$PWD/cache go build -ldflags='-s -w' -o orders " + orders_in("orders.go"));
  record_orders(bench, "./orders");
  check_shares(bench, "main.main.func1;main.book;main.priceOrder",
               "main.main.func1;main.parseOrder");
  CHECK(contains(bench.out("ts-prof --show-line log | grep priceOrder"), "orders.go:2"));
}

TEST_CASE("Rust's mutex is a lock at the user's line") {
  if (skips_without("rustc")) return;
  const workbench bench;
  bench.out("rustc -O -g -o orders " + orders_in("orders.rs"));
  record_orders(bench, "./orders");
  check_shares(bench, "orders::price_order", "orders::parse_order");
  CHECK(longest_lock_wait(bench) == line_with("languages/orders.rs", "// the lock").substr(10));
}

TEST_CASE("GHC's names are decoded, and its collector's time is GC") {
  if (skips_without("ghc")) return;
  const workbench bench;
  build_haskell_orders(bench);
  bench.out("ts-record true +RTS -N2 -lu; test -s true.recorded.eventlog -a ! -e true.eventlog");
  record_orders(bench, "./orders +RTS -N2");
  check_shares(bench, "Main.price'Order", "Main.parseOrder");
  record_orders(bench, littering_haskell);
  CHECK(share_of_collector(bench) > 0.4);
}

TEST_CASE("samples in a collector are a finding") {
  scripted_threads script;
  auto& worker = script.add("worker");
  worker.run("compute", 100);
  worker.run("<collector>", 300);
  CHECK(workbench(script.bytes()).figures(".findings[0].text") ==
        "The garbage collector has 75.0% of the work, and 75.0% of the critical path.");
}

TEST_CASE("a real collector is the first finding" * real_timing()) {
  if (skips_without("javac") || skips_without("ghc")) return;
  const workbench bench;
  bench.out("javac -d . " + orders_in("Orders.java"));
  build_haskell_orders(bench);
  for (const char* command : {littering_java, littering_haskell}) {
    record_orders(bench, command);
    CHECK(bench.figures(".findings[0].kind") == "gc");
  }
}

TEST_CASE("a perf map serves code in a memfd, callers, a private /tmp and a rewritten file") {
  if (skips_off_x86_64()) return;
  const workbench bench;
  write_file(bench / "jit.c", R"(#define _GNU_SOURCE
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
/* A frame that calls its argument. */
static const unsigned char caller[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
static void native(void) { for (clock_t end = clock() + 300000; clock() < end;) for (volatile int i = 0; i < 50000;) ++i; }
int main(void) {
  const int file = memfd_create("code", 0);
  if (ftruncate(file, 4096) || pwrite(file, caller, 8, 0) < 0 || pwrite(file, caller, 8, 64) < 0) return 1;
  char *code = mmap(0, 4096, PROT_READ | PROT_EXEC, MAP_SHARED, file, 0), name[64];
  sprintf(name, "/tmp/perf-%d.map", getpid());
  for (int round = 0; round < 2; ++round) {
    FILE* map = fopen(name, "w");
    if (round == 1) fprintf(map, "%lx 8 later_method\n", (long)code);
    fprintf(map, "%lx 8 early_method\n", (long)code + 64);
    fclose(map);
    ((void (*)(void (*)(void)))(code + (round == 0 ? 64 : 0)))(native);
  }
})");
  bench.out("cc -O1 -fno-omit-frame-pointer jit.c -o jit");
  const auto check_stacks = [&] {
    const std::string stacks = bench.out("ts-prof --folded log");
    CHECK(contains(stacks, "main;early_method;native"));
    CHECK(contains(stacks, "main;later_method;native"));
  };
  record_orders(bench, "./jit");
  remove_perf_map(bench);
  check_stacks();
  if (skips(bench.sh("unshare -mpf true").status != 0, "it needs namespaces") ||
      skips_without_switches())
    return;
  // The shell is sampled before it has its own /tmp.
  record_orders(bench, "unshare -mpf sh -c 'i=0; while [ $((i += 1)) != 100000 ]; do :; done; "
                       "mount -t tmpfs none /tmp && exec ./jit'");
  check_stacks();
}

TEST_SUITE_END();
